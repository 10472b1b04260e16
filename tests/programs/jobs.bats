#!/usr/bin/env bats
# run.pl and parse_options.sh.
# shellcheck disable=SC2016
load ../support/common
load ../support/jobs

@test "each job gets its number, its quoting and a log in Kaldi's layout" {
  run.pl JOB=2:3 'my logs/JOB.log' printf '%s\\n' 'a  JOB' 'say "JOB"' '|' tee 'out JOB'
  [[ $(<'out 3') == $'a  3\nsay "3"' ]]
  mapfile -t log <'my logs/2.log'
  [[ ${log[1]} == '# Started at '* && ${log[3]} == 'a  2' ]]
  [[ ${log[-3]} == '# Resources: cpu='*' peak-memory='*M && ${log[-2]} == '# Accounting: time='* ]]
  [[ ${log[-1]} == '# Ended (code 0) at '*', elapsed time '*' seconds' ]]
  [[ $(bash -c "${log[0]#\# }") == $'a  2\nsay "2"' ]]
}

@test "the steps' own jobs take any word as text, and do not pass that on" {
  words=('a$HOME' "it's (1)" 'b&c' '"`false`" $x' '*' '')
  bash -c '. common.sh && cmd=run.pl && submit log printf "%s\n" "$@" "|" cat ">" "o(ut"' - "${words[@]}"
  diff 'o(ut' <(printf '%s\n' "${words[@]}")
  bash -c '. common.sh && cmd=run.pl && submit log run.pl inner.log echo "\$((1 + 1))" "2>" out'
  grep -qx 2 inner.log
}

@test "a failed job is named and its error shown, and the others still run" {
  echo 'a [ 1 ]' | tee 1.ark >3.ark
  run -1 run.pl --max-jobs-run 1 JOB=1:3 log/JOB.log copy-feats ark:JOB.ark ark:- '|' cat '>' JOB.out
  [[ $output == 'JOB=2 failed'*log/2.log*'cannot open 2.ark'*'1 of 3 jobs failed'* && -s 3.out ]]
  run -1 run.pl log/x.log no-such-program
  [[ $output == *'no-such-program: command not found'* ]]
}

@test "jobs share the cores, and no more run at once than is allowed" {
  JEBENA_NUM_THREADS=6 run.pl JOB=1:2 JOB.log echo '$JEBENA_NUM_THREADS' '>' JOB.threads
  JEBENA_NUM_THREADS=6 run.pl --num-threads 5 log echo '$JEBENA_NUM_THREADS' '>' 3.threads
  [[ $(cat {1,2,3}.threads | xargs) == '3 3 5' ]]
  run.pl --max-jobs-run 1 JOB=1:3 JOB.log mkdir busy '&&' sleep 0.1 '&&' rmdir busy
  JEBENA_MAX_JOBS=1 run.pl --max-jobs-run 3 JOB=1:3 JOB.log mkdir busy '&&' sleep 0.1 '&&' rmdir busy
  # Each of these waits for the other.
  mkfifo meeting
  JEBENA_NUM_THREADS=2 run.pl --time 0:00:10 --max-jobs-run 2 JOB=1:2 JOB.log bash -c 'if ((JOB == 1)); then echo >meeting; else cat meeting; fi'
}

@test "--gpu runs on the CPU where there is none, and says so" {
  JEBENA_GPUS='' run -0 run.pl --gpu 1 --mem 4M --config conf/queue.conf log true
  [[ $output == *'runs on the CPU' ]]
  grep -q 'runs on the CPU' log
}

@test "a training command from one of Kaldi's logs runs as it stands" {
  need_shared
  mkdir -p exp/chain/tdnn/egs
  cp "$FIXTURES/chain/final.mdl" exp/chain/tdnn/1.mdl
  cp "$FIXTURES/chain/den.fst" exp/chain/tdnn
  cat "$FIXTURES"/egs/cegs.ark{,,,} >exp/chain/tdnn/egs/cegs.5.ark
  run.pl --gpu 1 exp/chain/tdnn/log/train.1.2.log \
    nnet3-chain-train --apply-deriv-weights=False --l2-regularize=5e-05 --leaky-hmm-coefficient=0.1 \
    --read-cache=exp/chain/tdnn/cache.1 --xent-regularize=0.1 --print-interval=10 --momentum=0.0 \
    --max-param-change=2.0 --backstitch-training-scale=0.0 --backstitch-training-interval=1 \
    --l2-regularize-factor=0.333333333333 --srand=1 \
    "nnet3-am-copy --raw=true --learning-rate=0.00299703421811 --scale=1.0 exp/chain/tdnn/1.mdl - |" \
    exp/chain/tdnn/den.fst \
    "ark,bg:nnet3-chain-copy-egs --frame-shift=2 ark:exp/chain/tdnn/egs/cegs.5.ark ark:- | nnet3-chain-shuffle-egs --buffer-size=5000 --srand=1 ark:- ark:- | nnet3-chain-merge-egs --minibatch-size=128 ark:- ark:- |" \
    exp/chain/tdnn/2.2.raw
  grep -q "Overall average objective function for 'output'" exp/chain/tdnn/log/train.1.2.log
  nnet3-info exp/chain/tdnn/2.2.raw >/dev/null
}

@test "--time ends a job and all its processes" {
  run -1 run.pl --time 0:00:01 log sh -c "'echo" '$$' '>pid;' exec sleep "60'" '|' cat
  [[ $output == *'--time limit of 1s'* ]]
  eventually has_ended "$(<pid)"
}

@test "jobs die with their runner" {
  echo 'trap "" TERM; echo $$ >pid; exec sleep 60' >job.sh
  for signal in TERM KILL; do
    rm -f pid
    JEBENA_GRACE_SECONDS=0.3 run.pl log bash job.sh '|' cat 3>&- &
    eventually test -s pid
    kill -"$signal" $!
    eventually has_ended "$(<pid)"
  done
}

# A job that, like the trainer, takes a while to save its work, and outlives its shell.
write_saver() {
  echo 'trap "echo TERM >>got" TERM; touch ready
    until [[ -e got ]]; do sleep 0.05; done; sleep 0.5; touch saved' >saver.sh
}

@test "on INT, TERM and at --time, a job gets one TERM and the time to save its work" {
  write_saver
  for signal in INT TERM; do
    run.pl --max-jobs-run 1 JOB=1:2 JOB.log bash saver.sh '|' cat 3>&- &
    eventually test -e ready
    kill -"$signal" $!
    kill -TERM $!
    wait $! || status=$?
    [[ $status == $((128 + $(kill -l "$signal"))) && $(<got) == TERM && -e saved && ! -e 2.log ]]
    rm ready got saved
  done
  run -1 run.pl --time 0:00:01 log bash saver.sh
  [[ $(<got) == TERM && -e saved ]]
}

@test "a second Ctrl-C kills at once, even what left the job's group" {
  echo 'trap "" TERM; echo $$ >pid; exec sleep 60' >job.sh
  run.pl log setsid bash job.sh 2>console 3>&- &
  eventually test -s pid
  kill -INT $!
  eventually grep -q stopping console
  kill -INT $!
  eventually has_ended "$(<pid)"
}

@test "a silent job gets a notice that says whether it is working" {
  export JEBENA_STALL_SECONDS=0.8
  run -0 run.pl idle.log sleep 1.6
  [[ $output == *'idle.log has written nothing for 1s; it is using no CPU'* ]]
  run -1 run.pl --time 0:00:02 busy.log 'while' ':;' 'do' ':;' 'done'
  [[ $output == *'busy.log has written nothing'*'% of a CPU'* ]]
  run -0 run.pl log bash -c 'for _ in 1 2 3 4 5 6 7; do echo; sleep 0.2; done'
  [[ -z $output ]]
}

@test "progress is plain lines in a log, and a bar that erases itself on a terminal" {
  echo '(($1 == 1)) || { echo "LOG (x[1]) 5 of 10 steps; 9s left"; sleep "$2"; }' >job.sh
  JEBENA_REPORT_SECONDS=0.5 run -0 run.pl JOB=1:2 JOB.log bash job.sh JOB 1.2
  [[ $output == *'JOB.log: 1 of 2 jobs done'*'(5 of 10 steps; 9s left)'* && $output != *$'\r'* ]]
  TERM=xterm run -0 command script -qec 'run.pl JOB=1:2 JOB.log bash job.sh JOB 3' /dev/null </dev/null
  [[ $output == *'[###############.....] 1 of 2 jobs done; '*' left'*$'\r\e[K' && $output != *$'\n'* ]]
}

script() {
  bash -euc 'usage=Help stage=0 fast=true trainer_num_jobs=1 opts=; . parse_options.sh
    echo "$stage|$fast|$trainer_num_jobs|$opts|$*"' script "$@"
}

@test "scripts take options in both spellings, over a configuration file" {
  [[ $(script --stage=-3 --fast False --trainer.num-jobs 4 --opts '--a=b c' x y) == '-3|false|4|--a=b c|x y' ]]
  printf '\xef\xbb\xbfstage=5\r\nopts="a b"  # why\r\n' >conf
  [[ $(script --stage 2 --config conf) == '2|true|1|a b|' ]]
  [[ $(script --help) == Help ]]
}

@test "scripts refuse options that they cannot use" {
  for bad in '--stage l' '--stage=1.5' '--fast yes' '--stages 1' '--stage' '--PATH x' '--config absent'; do
    read -ra words <<<"$bad"
    run -1 script "${words[@]}"
    [[ $output == 'script: error: '* ]]
  done
}
