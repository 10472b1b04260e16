#!/usr/bin/env bats
# letter-train and steps/letters/train.sh on a made-up corpus of 22 utterances, which make 6 batches.

load ../support/common
load ../support/toy_letters

OPTIONS=(--use-gpu=no --batch-size=4 --bucket-batches=2 --piece-frames=60 --learning-rate=0.02 --epochs=4
  --max-grad-norm=3 --warmup-updates=3 '--augment=time_mask[p=0.5,size=20]')

# train MODEL OPTION...: into exp, from $data and $dev if those are set.
train() { letter-train "${OPTIONS[@]}" "${@:2}" "$TOY/$1.mdl" "${data:-$TOY/train}" "${dev-$TOY/dev}" exp; }
script() { "$ROOT/steps/letters/train.sh" "${OPTIONS[@]}" "${@:2}" "$TOY/$1.mdl" "${data:-$TOY/train}" "$TOY/dev" "${dir:-exp}"; }

setup_file() {
  export TOY=$BATS_FILE_TMPDIR
  cd "$TOY" || return
  make_toy_letters
  train asg --num-threads=1 2>reference.log
  mv exp reference
}

@test "CTC and ASG learn, and the log accounts for every utterance and says what happened" {
  for criterion in ctc asg; do
    run -0 train $criterion --epochs=25 --decay=cosine --best-by=ter
    [[ $(grep -c 'Epoch [0-9]*: trained on 22 of 22 utterances' <<<"$output") == 25 ]]
    [[ $output == *'Plan: memory'*'Plan: disk'*'Plan: time'*'The loss is'*'Warm-up:'*'cosine'*'were clipped'* ]]
    [[ $output == *'has reached --epochs'*'exp/final.mdl is the best model'*'and TER 0.00'* ]]
    cmp exp/best.mdl exp/final.mdl
    rm -r exp
  done
}

@test "reports, validations, checkpoints and threads change no byte, and each has its own interval" {
  run -0 train asg --report-iters=1 --valid-iters=4 --checkpoint-interval=1e-9 --max-to-keep=2 --num-threads=3 \
    --loader-threads=3
  cmp exp/last.mdl "$TOY/reference/last.mdl"
  [[ $(grep -c 'thrpt(sec/sec)' <<<"$output") == 24 && $(grep -c 'valid(ms): 0.00' <<<"$output") == 16 ]]
  [[ $(sed -n 's/.*Validation after \([0-9]*\).*/\1/p' <<<"$output" | xargs) == '4 6 8 12 16 18 20 24' ]]
  [[ $output != *'save(ms): 0.00'* && $(echo exp/checkpoints/*.checkpoint) == */23.checkpoint\ */24.checkpoint ]]
  (($(find exp/checkpoints -name '*.best.mdl' | wc -l) <= 2))
}

@test "a run that is killed or stopped in mid-epoch goes on to the same bytes" {
  make_tricky_data
  for case in 'KILL 137 1e-9' 'KILL 137 0' 'TERM 143 0' 'INT 130 0'; do
    read -r signal code interval <<<"$case"
    accident 3 "$signal"
    run "-$code" env --default-signal=INT letter-train "${OPTIONS[@]}" --checkpoint-interval="$interval" \
      "$TOY/asg.mdl" tricky "$TOY/dev" exp
    [[ ! -e exp/final.mdl && ($signal == KILL || $output == *'give the same command again'*) ]]
    data=tricky run -0 train asg
    [[ $case == 'KILL 137 0' || $output =~ Going\ on\ from.*after\ 1\ epochs\ and\ [1-5]\ batches ]]
    [[ $output == *'Epoch 2: trained on 22 of 22'* ]]
    for model in last final; do cmp "exp/$model.mdl" "$TOY/reference/$model.mdl"; done
    rm -r exp
  done
}

@test "a damaged checkpoint is passed over, and more epochs give the bytes of a longer run" {
  train asg --epochs=2 --checkpoint-interval=1e-9
  printf x | dd of=exp/checkpoints/12.checkpoint bs=1 seek=5000 conv=notrunc
  run -0 train asg
  [[ $output == *'12.checkpoint is damaged'*'--epochs was 2; from here on it is 4'*'from exp/checkpoints/11.'* ]]
  cmp exp/final.mdl "$TOY/reference/final.mdl"
  [[ -f exp/previous.mdl ]]
}

@test "a new rate, batch size, optimiser or dropout applies, and the log says so" {
  train ctc --max-updates=8
  sed 's/=0.1/=0.3/' "$TOY/xconfig" >xconfig
  toy_model "$TOY/dropout.mdl" --xconfig=xconfig
  changes=(--learning-rate=0.005 --batch-size=11 --optimizer=sgd --epochs=2)
  cp -r exp stopped
  run -0 train dropout "${changes[@]}"
  [[ $output == *'--learning-rate was 0.02; from here on it is 0.005'*'conv.dropout was 0.1'* ]]
  [[ $output == *'epoch 2 begins again'*'optimiser begins afresh'*'lr: 0.005000'*'Epoch 2: trained on 22 of 22'* ]]
  rm -r exp && mv stopped exp
  [[ $(train ctc "${changes[@]}" 2>&1 | grep 'Epoch 2') != "$(grep 'Epoch 2' <<<"$output")" ]]
}

@test "another alphabet, network, features or data is refused by name, and nothing is touched" {
  cp -r "$TOY/reference" exp
  printf '%s\n' a b c d >tokens
  sed 's/dim=12/dim=10/' "$TOY/xconfig" >xconfig
  for case in '--tokens=tokens:the alphabet' '--xconfig=xconfig:component lstm' '--sample-rate=8000:the features' \
    '--seed=1:the initial weights'; do
    toy_model "$TOY/other.mdl" --criterion=asg --replabel=1 "${case%:*}"
    run -1 train other
    [[ $output == *'cannot go on'*"${case#*:}"*': was '* ]]
  done
  data=$TOY/dev run -1 train asg
  [[ $output == *'data for training: was 22 utterances'*'is 6 utterances'* ]]
  dev='' run -1 train asg --onorm=target
  [[ $output == *'--onorm: was none, is target'*'the dev data'* ]]
  diff -r --exclude=.lock exp "$TOY/reference"
}

@test "every epoch sees every utterance after a smaller run shared the feature cache" {
  subset-data-dir "$TOY/train" 5 few
  data=few dev='' train asg --feature-cache=cache
  cmp exp/last.mdl exp/final.mdl
  rm -r exp
  run -0 train asg --feature-cache=cache
  [[ $(grep -c 'trained on 22 of 22' <<<"$output") == 4 ]]
  cmp exp/final.mdl "$TOY/reference/final.mdl"
}

@test "overfitting is named, a plateau goes back to the best model, and training stops early" {
  cp -r "$TOY/dev" wrong
  sed -i 'y/abc/bca/' wrong/text
  dev=wrong run -0 train asg --epochs=50 --plateau-epochs=3 --plateau-reduction=1e-30 --early-stop-epochs=4
  [[ $output == *'Plateau: for 3 epochs'*'by heart'*'lr: 0.000000'*'Stopping early'* ]]
  # With no rate left, the last model is the best one that the plateau went back to.
  [[ $(grep Validation <<<"$output" | tail -n 1) =~ loss\ ([0-9.]+) ]]
  [[ ${lines[-1]} == *"with dev loss ${BASH_REMATCH[1]} "* ]]
  dev=wrong run -0 train asg --epochs=50 --plateau-epochs=3 --plateau-reduction=1e-30 --early-stop-epochs=4
  [[ $output == *'Stopping early'* && $output != *thrpt* && ! -e exp/previous.mdl ]]
}

@test "failures end the run with an error, and leave no model" {
  make_tricky_data
  accident 3 fail
  data=tricky run -1 train ctc --loader-threads=3
  [[ $output == *'utterance u1-08'*'status 3'* ]]
  run -1 train ctc --optimizer=sgd --learning-rate=1e38 --max-grad-norm=0 --warmup-updates=0
  [[ $output == *'Skipping the batch'*'lower --learning-rate'* && ! -e exp/final.mdl && ! -e exp/last.mdl ]]
  for option in --epochs=0 --batch-size=0 --decay=step --onorm=words --linseg-updates=1 --num-jobs=2; do
    run -1 train ctc "$option"
    [[ ${lines[-1]} == ERROR*"${option%=*}"* ]]
  done
  run -1 flock exp/checkpoints/.lock letter-train "$TOY/ctc.mdl" "$TOY/train" '' exp
  [[ $output == *'another training'* ]]
}

@test "the plan covers one long clip, its floor is enough, and a cap changes no byte" {
  cp -r "$TOY/train" long
  sox "$TOY/a.wav" long.wav repeat 499
  sed -i "1s| .*| $PWD/long.wav|" long/wav.scp
  toy_model "$TOY/wide.mdl" --xconfig= --n-hidden=128
  data=long dev=''
  run -0 train wide --dry-run
  [[ $output == *'a piece of 1 utterances and 3998 frames'* && ! -e exp ]]
  run -1 train wide --max-memory=10M
  [[ $output =~ at\ least\ ([0-9]+)\ MB ]]
  run -0 train wide --epochs=1 --max-memory=$((BASH_REMATCH[1] + 1))M
  [[ $output == *'more work to recompute'* ]]
  mv exp capped
  train wide --epochs=1
  cmp exp/final.mdl capped/final.mdl
}

@test "train.sh shows the log and passes options on, in a folder with a space" {
  dir='my exp' run -0 script asg --num_threads 2 --sqnorm false --report-iters 5
  [[ $output == *'updates: 5/24'*'my exp/final.mdl is the best'* ]]
  cmp 'my exp/final.mdl' "$TOY/reference/final.mdl"
  grep 'Epoch 4' 'my exp/log/history.log'
  run -0 script asg --dry-run
  [[ $output == *'Plan: time'* && ! -e exp/checkpoints ]]
  run -1 script asg --rate 1
  [[ $output == *'no option --rate'* ]]
  run -1 script asg --onorm words
  [[ $output == *'--onorm takes'* ]]
}

@test "two jobs give the same bytes with any number of slots, and after kills" {
  jobs=(--num-jobs 2 --average-every 2 --epochs 2 --checkpoint-interval 1e-9)
  dir=together run -0 script asg "${jobs[@]}"
  [[ $output == *'updates: 4/12'*'Epoch 1: trained on 22 of 22'*'Epoch 2: trained on 22 of 22'*'the best model'* ]]
  make_tricky_data
  data=tricky
  for reading in 4 5 6; do
    accident $reading KILL
    run -1 script asg "${jobs[@]}" --cmd 'run.pl --max-jobs-run 1'
    [[ ! -e exp/final.mdl ]]
  done
  accident 0 KILL
  script asg "${jobs[@]}" --cmd 'run.pl --max-jobs-run 1'
  for model in last final; do cmp "exp/$model.mdl" "together/$model.mdl"; done
}

@test "the average of two jobs that make one update each is one update on both batches" {
  sed 's/dropout-proportion=0.1//' "$TOY/xconfig" >xconfig
  toy_model "$TOY/plain.mdl" --xconfig=xconfig --criterion=asg --replabel=1
  # Momentum is linear, so this holds over several rounds only if each job keeps its own.
  same=(--optimizer=sgd --momentum=0.9 --max-grad-norm=0 --warmup-updates=0 --epochs=3)
  script plain "${same[@]}" --batch-size 11 --num-jobs 2 --job-rate-factor 1 >two
  rm -r exp
  script plain "${same[@]}" --batch-size 22 >one
  for run in one two; do sed -n 's/^Validation.*loss \(.*\), TER.*/\1/p' $run >$run.losses; done
  texts_near one.losses two.losses 1e-3
}

@test "a layer's own settings act" {
  # moved SETTINGS [OPTIMIZER]: how far one update moves a score of a linear network, and what it was.
  moved() {
    printf '%s\n' 'input name=input dim=NFEAT' "linear-component name=a dim=NLABEL $1" 'output name=output' >net.xconfig
    letter-alphabet "$TOY/train" alphabet.txt && letter-init --alphabet=alphabet.txt --xconfig=net.xconfig 0.mdl || return
    rm -rf exp && letter-train --optimizer="${2:-sgd}" --learning-rate=1e-4 --max-updates=1 0.mdl "$TOY/train" '' exp
    letter-compute 0.mdl "$TOY/dev" ark,t:before && letter-compute exp/final.mdl "$TOY/dev" ark,t:after
    paste before after | awk 'NR == 2 { print $(NF / 2 + 1) - $1, $1 }'
  }
  read -r plain start < <(moved max-change=0)
  near "$(moved 'max-change=0 learning-rate-factor=0' | cut -d ' ' -f 1)" 0 0
  near "$(moved 'max-change=0 learning-rate-factor=0.5' | awk -v plain="$plain" '{ print $1 / plain }')" 0.5 0.01
  near "$(moved 'max-change=0 l2-regularize=500' | awk -v plain="$plain" -v start="$start" '{ print ($1 - plain) / start }')" -0.1 0.001
  near "$({ moved max-change=0.002 && moved max-change=0.001; } | awk 'NR == 1 { first = $1 } END { print $1 / first }')" 0.5 0.02
  [[ $(moved max-change=0 natural-gradient) != "$plain $start" ]]
  near "$(moved 'learning-rate-factor=0' natural-gradient | cut -d ' ' -f 1)" 0 0
}

@test "a loss that has blown up is blamed on the rate" {
  run letter-train --optimizer=sgd --learning-rate=1e5 --batch-size=4 --epochs=8 "$TOY/ctc.mdl" "$TOY/train" "$TOY/dev" exp
  [[ $output == *'far worse than that of guessing'* && $output != *'Another rate will not'* ]]
}
