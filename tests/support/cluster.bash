# What must hold on any cluster. The test file sets $launcher and defines queue_is_empty.
# shellcheck shell=bash disable=SC2016,SC2154

# A job that notes each start, saves its work on TERM, and lasts until the file "go" exists.
write_long_job() {
  echo 'trap "sleep 0.3; touch saved; exit 143" TERM; echo $$ >>starts; echo $PPID >shell
    until [[ -e go ]]; do sleep 0.05; done' >long.sh
}
has_started() { [[ -e starts && $(wc -l <starts) == "$1" ]]; }

# Sets $submitter.
submit_long_job() {
  write_long_job
  "$launcher" log/train.log bash long.sh 2>console 3>&- &
  submitter=$!
  eventually has_started 1
}

check_array() {
  mkdir 'a 100% dir'
  cd 'a 100% dir' || return
  run -0 "$launcher" --gpu 1 --mem 0.01G --time 0:05:00 --max-jobs-run 1 JOB=2000:2001 'my logs/JOB.log' \
    mkdir busy '&&' echo 'a  JOB' '$JEBENA_NUM_THREADS' '&&' sleep 0.2 '&&' rmdir busy
  [[ $output == *'this cluster has no GPU'* ]]
  mapfile -t log <'my logs/2001.log'
  [[ ${log[3]} == *'runs on the CPU' && ${log[4]} == 'a  2001 1' ]]
  [[ ${log[-3]} == '# Resources: cpu='*' peak-memory='*M && ${log[-1]} == '# Ended (code 0) at '* ]]
}

check_own_failure() {
  run -1 "$launcher" JOB=1:2 JOB.log echo JOB '>>' starts ';' ls 'no such JOB' '|' cat '||' test JOB = 1
  [[ $output == 'JOB=2 failed'*'no such 2'*'1 of 2 jobs failed'* ]]
  has_started 2
}

check_cancelling() {
  submit_long_job
  kill -TERM "$submitter"
  wait "$submitter" || status=$?
  [[ $status == 143 && -e saved ]]
  queue_is_empty
}

check_killed_submitter() {
  { flock 7 && submit_long_job; } 7>lock
  kill -KILL "$submitter"
  flock --wait 0.8 lock true
  eventually queue_is_empty
  has_ended "$(<starts)"
}

# The job's runner dies without a word, as with its node.
check_lost_job() {
  JEBENA_PATIENCE_SECONDS=2 submit_long_job
  local supervisor
  supervisor=$(parent_of "$(<shell)")
  kill -KILL "$(parent_of "$supervisor")"
  eventually has_started 2
  has_ended "$(head -1 starts)"
  touch go
  wait "$submitter"
  grep -q 'submitting them again' console
}

parent_of() { awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"; }
