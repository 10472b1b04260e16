#!/usr/bin/env bats
# steps/nnet3/chain/train.sh on a made-up corpus, in which one clip of 160 s lies among clips of a second.

load ../support/common
load ../support/toy_corpus

# network DIR [DIM]
network() {
  mkdir -p "$1/configs"
  cat >"$1/configs/network.xconfig" <<EOF
input dim=2 name=input
fixed-affine-layer name=lda input=Append(-1,0,1) affine-transform-file=$1/configs/lda.mat
relu-batchnorm-layer name=tdnn1 dim=${2:-16} l2-regularize=0.01
tdnnf-layer name=tdnnf2 dim=${2:-16} bottleneck-dim=4 time-stride=3 l2-regularize=0.01
output-layer name=output include-log-softmax=false dim=6
output-layer name=output-xent input=tdnnf2 dim=6
EOF
  nnet3-xconfig-to-configs --xconfig-file="$1/configs/network.xconfig" --config-dir="$1/configs"
}

# train_command DIR: sets the array $train.
train_command() {
  train=("$ROOT/steps/nnet3/chain/train.sh" --feat-dir "$CORPUS" --tree-dir "$CORPUS" --lat-dir "$CORPUS" --dir "$1"
    --feat.cmvn-opts --norm-means=false --egs.chunk-width "45,30" --chain.xent-regularize 0.1
    --chain.leaky-hmm-coefficient 0.1 --trainer.frames-per-iter 10000 --trainer.num-chunk-per-minibatch 16
    --trainer.num-epochs 2 --trainer.optimization.num-jobs-initial 3 --trainer.optimization.num-jobs-final 4
    --trainer.optimization.initial-effective-lrate 0.02 --trainer.optimization.final-effective-lrate 0.01
    --trainer.diagnostics-period 3)
}

setup_file() {
  export CORPUS="$BATS_FILE_TMPDIR/my corpus" REFERENCE=$BATS_FILE_TMPDIR/reference
  mkdir "$CORPUS" && cd "$CORPUS" || return
  make_toy_corpus 16000
  cp 0.trans_mdl final.mdl
  echo 1 >num_jobs
  gzip <lattices >lat.1.gz
  lattice-best-path ark:lattices ark:/dev/null "ark:| gzip >ali.1.gz"
  printf '%s\n' --kind=mfcc --num-ceps=2 >feature_settings
  network "$REFERENCE"
  train_command "$REFERENCE"
  "${train[@]}" >"$REFERENCE.out"
}

setup() {
  enter_test_folder
  network exp
  train_command exp
}

@test "a job asks for the memory of its whole pipe" {
  "${train[@]}" --exit-stage 0 --cleanup.remove-egs false
  peak() { python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)' "$@"; }
  sum=$(sed -n 's/.*peak-memory=\([0-9]*\)M.*/\1/p' "$REFERENCE/log/train.0.1.log")
  for program in nnet3-chain-{copy,shuffle,merge}-egs; do
    sum=$((sum + $(peak "$program" ark:exp/egs/cegs.1.ark ark:/dev/null)))
  done
  asked=$(tr -d M <exp/log/job_memory)
  echo "$asked MB for $sum"
  is_sanitized || ((sum <= asked && asked <= 3 * sum))
}

@test "it learns, accounts for every example, tells its progress and prunes its models" {
  run -0 cat "$REFERENCE.out"
  [[ $output =~ memory:\ 16\ chunks\ of\ 15\ output\ frames.*disk:.*time: ]]
  [[ $output =~ iteration\ 5\ of\ 5:\ jobs\ 4,.*objective\ .*\ left ]]
  [[ $output =~ epoch\ 1:\ trained\ on\ ([0-9]+)\ of\ its\ ([0-9]+)\ examples ]]
  ((BASH_REMATCH[1] == BASH_REMATCH[2] && BASH_REMATCH[1] > 3 * 16000 / 45))
  first=$(nnet3-select-jobs "$REFERENCE/log/train.0.1.log")
  last=$(nnet3-select-jobs "$REFERENCE/log/compute_prob_train.final.log")
  awk "BEGIN { exit ${last%% *} < ${first%% *} + 0.05 }"
  [[ $(cd "$REFERENCE" && echo ./*.mdl ./*.*.raw) == './0.mdl ./4.mdl ./5.mdl ./final.mdl ./*.*.raw' ]]
}

@test "job slots, one shared GPU and --egs.nj change no byte" {
  JEBENA_GPUS=0 "${train[@]}" --cmd "run.pl --max-jobs-run 1" --egs.nj 1
  cmp exp/final.mdl "$REFERENCE/final.mdl"
}

@test "killed at random moments, it ends with the same bytes" {
  "$ROOT/tests/recipes/kill_repeatedly.sh" --kills 6 --wait 400 -- "${train[@]}" --trainer.num-epochs 8
  network unbroken
  "${train[@]}" --trainer.num-epochs 8 --dir unbroken
  cmp {exp,unbroken}/final.mdl
}

@test "it goes on only with the same settings, and names any difference" {
  "${train[@]}" --exit-stage 2
  run -1 "${train[@]}" --trainer.num-epochs 3
  [[ $output == *'trainer_num_epochs: was "2", is "3"'* ]]
  cp -r "$CORPUS" other
  echo --num-ceps=3 >>other/feature_settings
  run -1 "${train[@]}" --stage 2 --feat-dir other
  [[ $output == *'feature_num-ceps: was "2", is "3"'* ]]
  cp -r exp longer
  run -0 "${train[@]}"
  [[ $output == *'going on from stage 2'* && $output != *'iteration 2 of'* ]]
  cmp exp/final.mdl "$REFERENCE/final.mdl"
  run -0 "${train[@]}" --dir longer --stage 2 --trainer.num-epochs 3
  [[ $output == *'apply from stage 2 on'* && $output == *'iteration 7 of 7'* ]]
}

@test "a --stage that is given again goes on, unless its run had finished" {
  "${train[@]}" --stage -10 --exit-stage 4
  run -0 "${train[@]}" --stage -10
  [[ $output == *'going on from stage 4'* ]]
  cmp exp/final.mdl "$REFERENCE/final.mdl"
  run -0 "${train[@]}" --stage -10 --exit-stage 1
  [[ $output == *'iteration 1 of'* ]]
}

@test "it trains on another folder's examples, and leaves them there" {
  network first
  "${train[@]}" --dir first --exit-stage 0
  "${train[@]}" --egs.dir first/egs --egs.stage 0 --trainer.add-option=--optimization.memory-compression-level=2
  cmp exp/final.mdl "$REFERENCE/final.mdl"
  [[ -f first/egs/cegs.1.ark && ! -e exp/egs ]]
}

@test "it goes on from another model, but not with other features" {
  "${train[@]}" --dir further --trainer.input-model "$REFERENCE/final.mdl" --exit-stage 0
  cmp <(nnet3-copy further/0.mdl -) <(nnet3-copy "$REFERENCE/final.mdl" -)
  "${train[@]}" --dir further --trainer.input-model "$REFERENCE/final.mdl"
  [[ -f further/final.mdl && ! -e further/configs ]]
  run -1 "${train[@]}" --trainer.input-model "$REFERENCE/final.mdl" --feat.cmvn-opts --norm-vars=true
  [[ $output == *"trained with --feat.cmvn-opts '--norm-means=false'"* ]]
}

@test "decoding refuses other features, and a graph of another tree" {
  mkdir graph
  touch graph/{HCLG.fst,words.txt}
  cp -r "$CORPUS" other
  echo --num-ceps=3 >>other/feature_settings
  run -1 "$ROOT/steps/nnet3/decode.sh" graph other "$REFERENCE/decode"
  [[ $output == *'--num-ceps: was "2", is "3"'* ]]
  echo 1 1 >graph/tree.cksum
  run -1 "$ROOT/steps/nnet3/decode.sh" graph "$CORPUS" "$REFERENCE/decode"
  [[ $output == *'made for another tree'* ]]
}

@test "a second run in the folder is refused, naming the first" {
  echo "$$ on $HOSTNAME" >exp/.lock
  run -1 flock exp/.lock "${train[@]}"
  [[ $output == *"another run, process $$ on"* ]]
}

@test "--dry-run leaves nothing, and too little memory is refused before any example is made" {
  run -0 "${train[@]}" --dry-run
  [[ $output == *'at the peak'* && $(ls -A exp) == configs ]]
  run -1 "${train[@]}" --max-memory 10M
  [[ $output == *'need at least '*' MB'* && ! -e exp/egs ]]
  run -1 "${train[@]}" --use-gpu true
  [[ $output == *'or give --use-gpu=no'* && ! -e exp/egs ]]
}

@test "--trainer.single-job says that the model will differ" {
  run -0 "${train[@]}" --trainer.single-job true
  [[ $output == *'the model will differ'* && $output == *'iteration 9 of 9: jobs 1'* ]]
}

@test "a rate 100 times too high stops with advice, and no final model" {
  run -1 "${train[@]}" --trainer.optimization.initial-effective-lrate 2 --trainer.optimization.final-effective-lrate 1
  [[ $output == *'lower '*'rate'* && ! -e exp/final.mdl ]]
}

@test "a feature that is not finite is named by its utterance" {
  cp -r "$CORPUS" bad
  sed '/^c0-r11 /{n;s/^[^ ]*/nan/}' bad/feats.txt | copy-feats ark:- "ark,scp:$PWD/bad/feats.ark,bad/feats.scp"
  run -1 "${train[@]}" --feat-dir bad --egs.opts '--compress false'
  [[ $output == *c0-r11*'not finite'* && ! -e exp/0.mdl ]]
}

@test "dropout and backstitch follow their schedules, and a run that stopped goes on to the same bytes" {
  sed -i 's/name=tdnnf2/& dropout-proportion=0.0/' exp/configs/network.xconfig
  nnet3-xconfig-to-configs --xconfig-file=exp/configs/network.xconfig --config-dir=exp/configs
  train+=(--trainer.num-epochs 1.2 --trainer.dropout-schedule '0,0 tdnnf*=0,0.4@0.6,0' --cleanup false
    --trainer.optimization.backstitch-training-scale 0.9 --trainer.optimization.backstitch-training-interval 4
    --trainer.add-option=--print-interval=1 --trainer.add-option --optimization.memory-compression-level=2)
  run -1 "${train[@]}" --trainer.optimization.momentum 0.5
  [[ $output == *'do not go together'* ]]
  "${train[@]}"
  mv exp/final.mdl unbroken.mdl
  [[ $(head -n 1 exp/log/train.1.1.log) == *training-scale=0.06\ *--print-interval=1\ --optimization.memory* ]]
  [[ $(nnet3-am-copy --binary=false exp/2.mdl - | grep -o '<DropoutProportion> [0-9.]*') == *' 0.2' ]]
  "${train[@]}" --stage 0 --exit-stage 2
  "${train[@]}"
  cmp exp/final.mdl unbroken.mdl
}
