#!/usr/bin/env bats
# queue.pl, on a real Grid Engine.
# shellcheck disable=SC2016,SC2034,SC2154
load ../support/common
load ../support/jobs
load ../support/cluster
load ../support/grid_engine

launcher=queue.pl
queue_is_empty() { [[ -z $(qstat) ]]; }

setup_file() {
  if MISSING=$(why_no_grid_engine); then export MISSING && return; fi
  start_grid_engine "$BATS_FILE_TMPDIR/grid"
}
setup() {
  enter_test_folder
  [[ -z ${MISSING:-} ]] || skip "$MISSING"
}
teardown_file() { [[ -n ${MISSING:-} ]] || stop_grid_engine; }
teardown() { touch go; }

@test "an array runs with Kaldi's logs, and on the CPU where no GPU is configured" { check_array; }
@test "a job's own failure is shown, and not retried" { check_own_failure; }
@test "TERM cancels the jobs, which may save their work" { check_cancelling; }
@test "jobs do not outlive a submitter that is killed" { check_killed_submitter; }
@test "a job that vanishes is submitted again" { check_lost_job; }

@test "a running job is killed and rescheduled" {
  submit_long_job
  qmod -rj 'train-*'
  eventually has_started 2
  touch go
  wait "$submitter"
  [[ $(<console) == *'starts again'* ]]
}

@test "conf/queue.conf and qsub's own options are followed, and a refusal is shown" {
  mkdir conf
  printf '%s\n' 'command qsub -v PATH -cwd -S /bin/bash -j y -l arch=*64*' 'option num_threads=* -pe smp $0' \
    'option max_jobs_run=* -tc $0' 'default gpu=0' 'option gpu=0' >conf/queue.conf
  queue.pl --num-threads 2 -q all.q log echo '$NSLOTS' '$JEBENA_NUM_THREADS' '>' seen
  [[ $(<seen) == '2 2' ]]
  run -1 queue.pl -q absent.q log true
  [[ $output == *'cannot submit'*'unknown queue'* ]]
}

@test "a job in the error state is not waited for" {
  JEBENA_RETRIES=0 run -1 queue.pl -wd /absent log true
  [[ $output == *'error reason'*absent* ]]
  queue_is_empty
}
