#!/usr/bin/env bash
# Sends SIGKILL to a run at random moments, gives the same command after each, and lets the last one finish.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: kill_repeatedly.sh [options] -- COMMAND...
The kills go in turn to the command's process group and to its first process alone. Fails if a run fails by itself,
or finishes before the last kill.
  --kills N   How many (50)
  --wait MS   A kill comes within this time; it grows by half while the runs get no further (3000)
  --seed N    Of the moments (1)"
kills=50
wait=3000
seed=1
. parse_options.sh
(($# > 0)) || die "$usage"
log=$(mktemp)
trap 'rm "$log"' EXIT

RANDOM=$seed
limit=$wait
place=
for ((kill = 1; kill <= kills; kill++)); do
  setsid "$@" >"$log" 2>&1 &
  delay=$(((RANDOM * 32768 + RANDOM) % limit + 50))
  sleep "$((delay / 1000)).$(printf %03d $((delay % 1000)))"
  if ((kill % 2)); then kill -KILL -- -$! || true; else kill -KILL $! || true; fi
  status=0
  wait $! 2>/dev/null || status=$?
  ((status == 137)) || die "run $kill ended by itself with status $status: $(tail -n 5 "$log")"
  # The stage that it was in, and for train.sh the stage that it began from.
  reached=$(sed -En '/^== .*[^)]$|going on from/s/^(== )?([^:]*: going on from stage .*|Stage [0-9]+).*/\2/p' "$log" | tail -n 2 | xargs)
  echo "kill $kill after $delay ms: ${reached:-at the start}"
  if [[ -z $reached || $reached == "$place" ]]; then limit=$((limit * 3 / 2)); else limit=$wait place=$reached; fi
done
"$@"
