#!/usr/bin/env bash
# Trains a letter model through the job runner: in one job, or in rounds of several whose models are averaged.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"
. "$JEBENA_ROOT/utils/lock.sh"

usage="Usage: train.sh [options] INITIAL_MODEL TRAIN_DATA[,...] DEV_DATA[,...]|\"\" DIR
Writes DIR/final.mdl: the best model on the dev data or, without any, the last. The same command goes on from
where an earlier run stopped. Options are spelled --name value or --name=value; --augment may be repeated.
  --cmd CMD   What runs the jobs (run.pl)"
known=$(letter-train --help | sed -n '/^  --/p' | grep -v '^  --\(part\|job\|seconds-so-far\|config\)=')
cmd=run.pl num_jobs=1 dry_run=false augment='' options=() request=(--gpu 1)

while [[ ${1:-} == --?* || ${1:-} == -h ]]; do
  if [[ $1 == --help || $1 == -h ]]; then printf '%s\n%s\n' "$usage" "$known" && exit 0; fi
  if [[ $1 == *=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
  name=${1//_/-}
  [[ $name == --cmd || $known == *"  $name="* ]] || die "there is no option $1; --help lists those that exist"
  if [[ $known =~ \ $name=(true|false)\  && ! ${2:-} =~ ^([Tt]rue|[Ff]alse|0|1)$ ]]; then set -- "$1" true "${@:2}"; fi
  (($# >= 2)) || die "$1 needs a value"
  case $name in
    --cmd) cmd=$2 ;;
    --augment) augment+=${augment:+ }$2 ;;
    *) options+=("$name=$2") ;;
  esac
  case $name=${2,,} in
    --num-jobs=*) num_jobs=$2 ;;
    --dry-run=*) [[ ${2,,} == false || $2 == 0 ]] || dry_run=true ;;
    --use-gpu=no | --use-gpu=false) request=() ;;
  esac
  shift 2
done
(($# == 4)) || die "$usage"
[[ $num_jobs =~ ^[1-9][0-9]*$ ]] || die "--num-jobs takes a positive integer, not '$num_jobs'"
need_files "$1"
dir=$4 arguments=("$@")
options+=("--augment=$augment")
ask_for_cores request

# Shows the lines of a job's log, and keeps them: the launcher overwrites the logs themselves.
show() { sed -u -n -e 's/^LOG ([^)]*) //p' -e 's/^WARNING ([^)]*) /warning: /p' | tee -a "$history"; }

# Every process of a round begins by saying what the first one said.
after_start() { sed '1,/) Going on from /d' "$1"; }

say_stopped() { say "stopped before the end; the same command goes on from the last checkpoint"; }

stop_following() {
  trap - EXIT
  kill "$follower_life" 2>/dev/null || true
  wait "$follower" || true
}

# run_and_follow LOG OPTION...: shows the log as it grows, also if the job is on another machine.
run_and_follow() {
  local status=0
  mkdir -p "$(dirname "$1")" && : >"$1"
  # Ctrl-C must not end these before the job has had its last word.
  (trap '' INT && exec tail --pid=$$ --follow /dev/null) &
  follower_life=$!
  disown
  (trap '' INT && tail --pid=$follower_life --sleep-interval=0.1 --lines=+1 -F "$1" 2>/dev/null | show) &
  follower=$!
  trap 'stop_following; say_stopped' EXIT
  submit "${request[@]}" "$1" letter-train "${options[@]}" "${@:2}" "${arguments[@]}" || status=$?
  stop_following
  return $status
}

train_in_rounds() {
  local job begun=${EPOCHREALTIME/./}
  run_and_follow "$dir/log/begin.log" --part=begin
  trap say_stopped EXIT
  until [[ -f $dir/final.mdl ]]; do
    local launch=("${request[@]}" --mem "$(<"$dir/checkpoints/job_memory")")
    submit "${launch[@]}" JOB=1:"$num_jobs" "$dir/log/train.JOB.log" \
      letter-train "${options[@]}" --part=job --job=JOB "${arguments[@]}"
    for ((job = 1; job <= num_jobs; job++)); do after_start "$dir/log/train.$job.log"; done | sed '/^WARNING/!d' | show
    submit "${launch[@]}" "$dir/log/average.log" letter-train "${options[@]}" --part=average \
      --seconds-so-far=$((${EPOCHREALTIME/./} - begun))e-6 "${arguments[@]}"
    after_start "$dir/log/average.log" | show
  done
  trap - EXIT
}

if $dry_run; then
  history=/dev/null
  run_and_follow "$dir/log/plan.log"
  exit 0
fi
mkdir -p "$dir/log"
lock_folder "$dir" "$dir/.lock"
history=$dir/log/history.log
if ((num_jobs == 1)); then run_and_follow "$dir/log/train.log"; else train_in_rounds; fi
