#!/usr/bin/env bats
# One job of nnet3-chain-train: signals, checkpoints, memory limits and counts.

load ../support/common
load ../support/toy_corpus

setup_file() {
  export TOY=$BATS_FILE_TMPDIR
  cd "$TOY" || return
  make_toy_corpus
  chain-est-phone-lm ark:phones - | chain-make-den-fst tree 0.trans_mdl - den.fst normalization.fst
  lattice-align-phones --replace-output-symbols=true 0.trans_mdl ark:lattices ark:- |
    chain-get-supervision --lattice-input=true --frame-subsampling-factor=3 tree 0.trans_mdl ark:- ark:supervision
  nnet3-chain-get-egs --num-frames=45 --left-context=6 --right-context=6 --frame-subsampling-factor=3 \
    normalization.fst scp:feats.scp ark:supervision ark:egs
  nnet3-chain-subset-egs --n=192 ark:egs ark:- | nnet3-chain-merge-egs --minibatch-size=64 ark:- ark:minibatches
  {
    echo 'input dim=2 name=input'
    echo 'relu-batchnorm-layer name=tdnn dim=1024 input=Append(-1,0,1)'
    for n in 1 2 3 4; do echo "tdnnf-layer name=tdnnf$n dim=1024 bottleneck-dim=4 time-stride=1"; done
    echo 'output-layer name=output include-log-softmax=false dim=6'
  } >xconfig
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=.
  nnet3-init final.config 0.raw
  nnet3-chain-train --num-threads=1 0.raw den.fst "ark:cat minibatches minibatches |" reference.raw 2>reference.log
}

twice() { echo "ark,bg:cat $TOY/minibatches $TOY/minibatches |"; }

# await COMMAND...: waits until it succeeds.
await() {
  local tries
  for ((tries = 0; tries < 1200; tries++)); do
    if "$@"; then return; fi
    sleep 0.05
  done
  return 1
}

# interrupt SIGNAL STATUS OPTION...: trains on half the examples, and signals the job while it waits for more.
interrupt() {
  local pid status=0
  mkfifo feed
  exec 5<>feed
  env --default-signal=INT nnet3-chain-train --print-interval=1 "${@:3}" "$TOY/0.raw" "$TOY/den.fst" ark:feed out.raw 2>log 3>&- &
  pid=$!
  cat "$TOY/minibatches" >&5
  await grep -q 'minibatches 1-1' log
  kill -"$1" $pid
  wait $pid || status=$?
  exec 5>&-
  rm feed
  [[ $status == "$2" && -f out.raw.checkpoint && ! -e out.raw ]]
}

@test "SIGINT, SIGTERM or the clock saves a checkpoint, from which the job reaches the same bytes" {
  for accident in 'INT 130' 'TERM 143' 'KILL 137 --checkpoint-interval=0.0001'; do
    read -ra words <<<"$accident"
    interrupt "${words[@]}"
    run -0 nnet3-chain-train --num-threads=3 "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw
    [[ $output == *'Going on from out.raw.checkpoint'* && ! -e out.raw.checkpoint ]]
    cmp out.raw "$TOY/reference.raw"
    rm out.raw
  done
}

@test "a checkpoint serves neither other examples nor other options" {
  interrupt TERM 143
  run -1 nnet3-chain-train "$TOY/0.raw" "$TOY/den.fst" "ark:nnet3-chain-merge-egs --minibatch-size=8 ark:$TOY/egs ark:- |" out.raw
  [[ $output == *'made on other examples'* && ! -e out.raw ]]
  run -0 nnet3-chain-train --srand=1 "$TOY/0.raw" "$TOY/den.fst" "ark:$TOY/minibatches" out.raw
  [[ $output == *'starting from the beginning'* ]]
}

@test "the floor that a refusal states is enough, and gives the same bytes" {
  run -1 nnet3-chain-train --num-threads=1 --max-memory=20M "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw
  [[ $output =~ need\ at\ least\ ([0-9]+)\ MB && ! -e out.raw ]]
  run -0 nnet3-chain-train --num-threads=1 --max-memory="${BASH_REMATCH[1]}M" "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw
  [[ $output == *'more work to recompute'* ]]
  cmp out.raw "$TOY/reference.raw"
}

@test "in bf16 too, the bytes depend on no signal, thread or cap" {
  train() { nnet3-chain-train --precision=bf16 "${@:2}" "$TOY/0.raw" "$TOY/den.fst" "$(twice)" "$1"; }
  train whole.raw --num-threads=1
  run -1 cmp whole.raw "$TOY/reference.raw"
  interrupt TERM 143 --precision=bf16
  run -1 train other.raw --num-threads=2 --max-memory=20M
  [[ $output =~ need\ at\ least\ ([0-9]+)\ MB ]]
  run -0 train out.raw --num-threads=2 --max-memory="${BASH_REMATCH[1]}M"
  [[ $output == *'bf16)'*'Going on from'*'more work to recompute'* ]]
  cmp out.raw whole.raw
  run -1 train out.raw --precision=fp16
  [[ $output == *'must be auto, fp32 or bf16'* ]]
}

@test "a worker gives a job its log, its error and its bytes; without the folder, the job runs alone" {
  job() { nnet3-chain-train --workers=workers "$TOY/0.raw" "$TOY/den.fst" "$@"; }
  mkdir -m 755 workers
  run -1 job "$(twice)" out.raw
  [[ $output == *'others have access'* ]]
  chmod 700 workers
  nnet3-chain-worker workers 3>&- &
  for file in first second; do
    run -0 job "$(twice)" $file.raw
    cmp $file.raw "$TOY/reference.raw"
  done
  [[ $output == *'as the job before did'*'Overall average objective'* ]]
  run -1 job ark:missing out.raw
  [[ ${lines[-1]} == ERROR*missing* ]]
  wait $!

  job "$(twice)" alone.raw 3>&- &
  await compgen -G 'workers/job-*'
  rm -r workers
  wait $!
  cmp alone.raw "$TOY/reference.raw"
}

@test "a worker whose job is stopped saves a checkpoint, and ends" {
  local worker status=0
  mkdir -m 700 workers
  mkfifo feed
  exec 5<>feed
  nnet3-chain-worker workers 3>&- &
  worker=$!
  nnet3-chain-train --workers=workers --print-interval=1 "$TOY/0.raw" "$TOY/den.fst" ark:feed out.raw 2>log 3>&- &
  cat "$TOY/minibatches" >&5
  await grep -q 'minibatches 1-1' log
  kill $!
  wait $worker || status=$?
  [[ $status == 143 && -f out.raw.checkpoint && ! -e out.raw ]]
}

@test "a job writes its model without a copy, for which the plan has no room" {
  if is_sanitized; then skip "the sanitizers take memory of their own"; fi
  printf '%s\n' 'input dim=2 name=input' 'relu-layer name=a dim=4000' 'relu-layer name=b dim=4000' \
    'output-layer name=output include-log-softmax=false dim=6' >xconfig
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=.
  nnet3-init final.config 0.raw
  nnet3-chain-subset-egs --n=4 "ark:$TOY/egs" ark:- | nnet3-chain-merge-egs --minibatch-size=4 ark:- ark:few
  env time -f %M -o peak nnet3-chain-train --num-threads=1 0.raw "$TOY/den.fst" ark:few out.raw
  # The parameters, their gradient and all the rest take 3.6 times the file.
  (($(<peak) * 1024 < 4 * $(stat -c %s out.raw)))
}

@test "the machine's rates are measured once, and a damaged record of them is made again" {
  export JEBENA_CACHE=$PWD/cache
  planned() { nnet3-chain-train --dry-run --num-threads=1 "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw 2>&1 | sed -n 's/.*about \(.*\) ms a step/\1/p'; }
  usual=$(planned)
  file=$(echo cache/speed-*)
  awk 'NR == 1 { print $1, $2 / 10, $3 / 10, $4 / 10, $5 / 10 }' "$file" >slower && mv slower "$file"
  near "$(planned)" $((10 * usual)) 10
  echo '1 0 nonsense' >"$file"
  (($(planned) < 5 * usual))
  [[ $(<"$file") != *nonsense* ]]
  (($(JEBENA_CACHE=$PWD/$file/below planned) > 0))
}

@test "--dry-run gives the plan and writes nothing" {
  run -0 nnet3-chain-train --dry-run --expected-examples=384 "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw
  [[ $output == *'at the peak'*'of disk'*'in all'* && $output != *objective* && ! -e out.raw ]]
}

@test "too few examples, none, a failing producer and a GPU that is not there are errors" {
  run -1 nnet3-chain-train --expected-examples=384 "$TOY/0.raw" "$TOY/den.fst" "ark:$TOY/minibatches" out.raw
  [[ $output == *'held 192 examples, but 384 were expected'* ]]
  run -1 nnet3-chain-train "$TOY/0.raw" "$TOY/den.fst" ark:/dev/null out.raw
  run -1 nnet3-chain-train "$TOY/0.raw" "$TOY/den.fst" "ark,bg:cat $TOY/minibatches absent | cat |" out.raw
  [[ $output == *"absent' ended with status 1"* ]]
  run -1 nnet3-chain-train --use-gpu=yes "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw
  [[ ! -e out.raw ]]
}

@test "--profile accounts for the time by operation, and changes no byte" {
  nnet3-chain-train --profile "$TOY/0.raw" "$TOY/den.fst" "$(twice)" out.raw 2>log
  cmp out.raw "$TOY/reference.raw"
  grep -Eq 'Profile: Gemm +[0-9]+ calls +[0-9.]+ s +[0-9.]+% +[0-9.]+ GFLOP/s' log
  grep -Eq 'Profile: ActivationBackward +30 calls' log
  grep -q "Profile: AB' n x 1024 x 9 " log
  sed '/Gemm by/q' log | awk '/Profile: .*%/ { sub(/%.*/, ""); sum += $NF } END { exit !(sum > 97 && sum < 101) }'
}
