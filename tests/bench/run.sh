#!/usr/bin/env bash
# Trains the two networks of the shared chain workload with Kaldi and with Jebena, in turn, and compares them.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: run.sh [options]
Needs the workload (../shared/bench/chain, or under \$JEBENA_SHARED) and Kaldi (\$JEBENA_KALDI, or else it is
installed from conda-forge). Fails if a target is missed.
  --networks LIST   Of tdnnf and tdnn (both)
  --passes N        Over the examples, 8 minibatches each (3)
  --repeats N       Of each one-thread run; the median counts (1)"
networks="tdnnf tdnn"
passes=3
repeats=1
. parse_options.sh
(($# == 0 && passes > 0 && repeats > 0)) || die "$usage"

workload=${JEBENA_SHARED:-$JEBENA_ROOT/../shared}/bench/chain
[[ -f $workload/cegs.ark ]] || die "the workload $workload is missing; JEBENA_SHARED says where the shared folder is"
kaldi=${JEBENA_KALDI:-${JEBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jebena}/kaldi}
"$JEBENA_ROOT/tools/install_kaldi.sh" "$kaldi"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# train NAME PROGRAM_FOLDER OPTION...: adds a line of CPU seconds, wall seconds, peak MB and objective to NAME.runs.
train() {
  local name=$work/$1 copies='' n
  for ((n = 0; n < passes; n++)); do copies+=" $(q "$workload/cegs.ark")"; done
  PATH=$2:$PATH env time --format '%U %S %e %M' --output "$name.time" nnet3-chain-train --use-gpu=no "${@:3}" \
    --apply-deriv-weights=false --l2-regularize=5e-05 --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 \
    --max-param-change=2.0 "$work/0.raw" "$workload/den.fst" \
    "ark,bg:cat $copies | nnet3-chain-merge-egs --minibatch-size=64 ark:- ark:- |" "$name.raw" 2>"$name.log" ||
    die "the run $1 failed: $(tail -n 3 "$name.log")"
  awk -v objective="$(nnet3-select-jobs --print-args=false "$name.log")" \
    '{ print $1 + $2, $3, $4 / 1024, objective + 0 }' "$name.time" >>"$name.runs"
}

# median NAME COLUMN
median() { cut -d' ' -f"$2" "$work/$1.runs" | sort -g | awk '{ x[NR] = $1 } END { print x[int((NR + 1) / 2)] }'; }

# ratio NAME NAME COLUMN
ratio() { awk -v a="$(median "$1" "$3")" -v b="$(median "$2" "$3")" 'BEGIN { printf "%.2f", a / b }'; }

# require CONDITION MISS: notes a miss unless the awk condition holds.
require() { awk "BEGIN { exit !($1) }" || missed+=("$2"); }

# show NAME LABEL
show() { printf '  %-18s %8.1f %8.1f %8.0f %10.4f\n' "$2" "$(median "$1" 1)" "$(median "$1" 2)" "$(median "$1" 3)" "$(median "$1" 4)"; }

echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores${OPENBLAS_CORETYPE:+; OPENBLAS_CORETYPE=$OPENBLAS_CORETYPE}"
missed=()
for network in $networks; do
  rm -f "$work"/*.runs
  # Both start from the same parameters.
  "$kaldi/bin/nnet3-init" --srand=1 "$workload/$network.config" - 2>"$work/init.log" |
    "$kaldi/bin/nnet3-copy" --learning-rate=0.001 - "$work/0.raw" 2>>"$work/init.log" || die "$(<"$work/init.log")"
  printf '\n%-20s %8s %8s %8s %10s\n' "$network, $((8 * passes)) steps" "CPU s" "wall s" "peak MB" objective
  for ((repeat = 0; repeat < repeats; repeat++)); do
    train kaldi "$kaldi/bin"
    train 1 "$JEBENA_BIN" --num-threads=1
  done
  show kaldi Kaldi
  show 1 "Jebena, 1 thread"
  same="write the same bytes"
  for threads in 2 3; do
    train $threads "$JEBENA_BIN" --num-threads=$threads
    show $threads "Jebena, $threads threads"
    cmp -s "$work/1.raw" "$work/$threads.raw" || same="DIFFER" missed+=("$network differs on $threads threads")
  done
  if [[ $network == tdnnf ]]; then
    cap=$(awk "BEGIN { printf \"%d\", 0.7 * $(median 1 3) }")
    train capped "$JEBENA_BIN" --num-threads=1 --max-memory="${cap}M"
    show capped "1 thread, ${cap}M cap"
  fi

  speed=$(ratio kaldi 1 1)
  planned=$(sed -n 's/.*Plan: .* take \([0-9]*\) MB at the peak.*/\1/p' "$work/1.log")
  echo "  On the $(sed -n 's/.*unning on the //p' "$work/1.log"): $speed times as fast as Kaldi, in $(ratio 1 kaldi 3) of its memory."
  echo "  Two threads are $(ratio 1 2 2) times as fast as one. One, two and three threads $same."
  echo "  The planned peak was $planned MB."
  require "$planned / $(median 1 3) <= 1.1 && $planned / $(median 1 3) >= 0.9" "$network's plan is off by over 10%"
  [[ $network == tdnnf ]] || continue
  require "$speed >= 1.5" "tdnnf is under 1.5 times as fast as Kaldi"
  if cmp -s "$work"/{1,capped}.raw; then same="the same bytes"; else same="OTHER BYTES" missed+=("the cap changes the model"); fi
  echo "  Under the cap it takes $(ratio capped 1 1) times as long, and writes $same."
  require "$(median capped 3) <= $cap" "the cap is exceeded"
  require "$(ratio capped 1 1) <= 1.35" "the cap costs over 35% more time"
done
((${#missed[@]} == 0)) || die "$(printf '%s; ' "${missed[@]}")see the tables above"
