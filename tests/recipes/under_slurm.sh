#!/usr/bin/env bash
# under_slurm.sh [--requeue] -- COMMAND...: runs the command while a private Slurm is up, and ends with its status
# (77 if Slurm cannot run here). --requeue kills and requeues one running job whose log is train.*, and fails if
# there never was one.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../support/slurm.bash"
PATH=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../utils" && pwd):$PATH

requeue=false
if [[ ${1:-} == --requeue ]]; then requeue=true && shift; fi
if [[ ${1:-} != -- || $# -lt 2 ]]; then
  echo "Usage: under_slurm.sh [--requeue] -- COMMAND..." >&2
  exit 1
fi
shift
if why_no_slurm >&2; then exit 77; fi

# Slurm's "running" includes the moments before the command starts; the job's own state does not.
requeue_one_training_job() {
  local id name script
  while sleep 0.5; do
    while read -r id name script; do
      [[ $name == train.* ]] || continue
      grep -qsx running "${script%/*}/$((${id#*_} - 1)).state" || continue
      requeue_job "$id" || continue
      echo "under_slurm.sh: killed and requeued job $id ($name)" | tee "$dir/requeued"
      return
    done < <(squeue --noheader --states=RUNNING --format='%i %j %o')
  done
}

dir=$(mktemp -d)
saboteur=
trap '[[ -z $saboteur ]] || kill "$saboteur" 2>/dev/null || true; stop_slurm; rm -rf "$dir"' EXIT
start_slurm "$dir"
if $requeue; then
  requeue_one_training_job &
  saboteur=$!
fi
"$@"
if $requeue && [[ ! -e $dir/requeued ]]; then
  echo "under_slurm.sh: no training job ran for long enough to be requeued" >&2
  exit 1
fi
