#!/usr/bin/env bats
# slurm.pl, on a real Slurm.
# shellcheck disable=SC2016,SC2034,SC2154
load ../support/common
load ../support/jobs
load ../support/cluster
load ../support/slurm

launcher=slurm.pl
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

setup_file() {
  if MISSING=$(why_no_slurm); then export MISSING && return; fi
  start_slurm "$BATS_FILE_TMPDIR/slurm" 2
}
setup() {
  enter_test_folder
  need_program slurmctld slurmctld
  [[ -z ${MISSING:-} ]] || skip "$MISSING"
}
teardown_file() { [[ -n ${MISSING:-} ]] || stop_slurm; }
teardown() { touch go; }

@test "an array runs with Kaldi's logs, and on the CPU where no GPU is configured" { check_array; }
@test "a job's own failure is shown, and not retried" { check_own_failure; }
@test "TERM cancels the jobs, which may save their work" { check_cancelling; }
@test "jobs do not outlive a submitter that is killed" { check_killed_submitter; }
@test "a job that vanishes is submitted again" { check_lost_job; }

@test "a running job is killed and requeued" {
  submit_long_job
  requeue_job "$(squeue --noheader --states=RUNNING --format=%i)"
  eventually has_started 2
  touch go
  wait "$submitter"
  [[ -e saved && $(<console) == *'starts again'* && $(<console) != *submitting* ]]
}

@test "a job that is pre-empted for good is submitted again, but not for ever" {
  JEBENA_RETRIES=1 submit_long_job
  scancel --partition=all
  eventually has_started 2
  scancel --partition=all
  wait "$submitter" || status=$?
  [[ $status == 1 && $(<console) == *'in each of 2 tries'* ]]
}

@test "the same command given again replaces the jobs that are still there" {
  submit_long_job
  kill -STOP "$submitter"
  run -0 slurm.pl log/train.log test -e saved
  kill -KILL "$submitter"
  [[ $output == *'which an earlier command left'* ]]
}

@test "a job stops by itself when its submitter falls silent" {
  JEBENA_PATIENCE_SECONDS=0.5 submit_long_job
  kill -STOP "$submitter"
  eventually test -e saved
  touch go
  kill -CONT "$submitter"
  wait "$submitter"
}

@test "a status and a log that arrive late are waited for" {
  submit_long_job
  kill -STOP "$submitter"
  touch go
  eventually queue_is_empty
  mv log/q/train.log/0.state log/train.log .
  kill -CONT "$submitter"
  sleep 1.5
  mv 0.state log/q/train.log
  sleep 0.5
  mv train.log log
  kill -0 "$submitter"
  wait "$submitter"
  has_started 1
}

@test "stall notices and --time reach the console" {
  JEBENA_STALL_SECONDS=0.4 run -1 slurm.pl --time 0:00:01 log sleep 60
  [[ $output == *'it is using no CPU'*'--time limit of 1s'* ]]
}

@test "conf/slurm.conf chooses the options, and a refusal is shown" {
  mkdir conf
  printf '%s\n' 'command sbatch --export=PATH' 'option num_threads=* --cpus-per-task $0' 'option queue=* -p $0' \
    'default queue=all' >conf/slurm.conf
  slurm.pl --num-threads 2 log echo '$SLURM_CPUS_PER_TASK' '$JEBENA_NUM_THREADS' '$LC_ALL' '>' seen
  [[ $(<seen) == '2 2 C' ]]
  run -1 slurm.pl --queue absent log true
  [[ $output == *'cannot submit'*'nvalid partition'*'-p absent'* ]]
}

@test "more jobs than an array may have, and more cores than a node has, are still run" {
  mkdir bin
  printf '#!/bin/bash\n[[ $* =~ --array=1-[12][\\ %%] ]] || { echo Invalid job array specification; exit 1; }\nexec %s "$@"\n' \
    "$(command -v sbatch)" >bin/sbatch
  chmod +x bin/sbatch
  PATH=$PWD/bin:$PATH slurm.pl --num-threads 4 JOB=1:4 JOB.log echo JOB '$JEBENA_NUM_THREADS' '>' out.JOB
  [[ $(cat out.* | xargs) == '1 2 2 2 3 2 4 2' ]]
}

@test "no file is asked for before it exists, which NFS would remember" {
  need_program strace strace
  # The leak checker cannot work under a tracer.
  LSAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=%file -e status=failed slurm.pl JOB=1:2 log/JOB.log sleep 1
  grep -q ENOENT calls
  run -1 grep -E '/[12]\.log"|\.(state|out)"' calls
}
