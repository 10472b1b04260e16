#!/usr/bin/env bash
# Trains the full IAM network on random images, and compares its arithmetic with the CPU's peak rate.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: mdlstm.sh [options]
Fails if one thread stays under half of the peak.
  --width N, --height N   Of the padded images (830 by 94)
  --batch-size N          (7, which is 600,000 pixels at most)
  --steps N               The median counts (5)"
width=830 height=94 batch_size=7 steps=5
. parse_options.sh
(($# == 0)) || die "$usage"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

seq 79 >"$work/tokens"
letter-init --print-args=false --tokens="$work/tokens" --returnn="$JEBENA_ROOT/egs/iam/conf/mdlstm.json" "$work/0.mdl" 2>"$work/log" ||
  die "$(<"$work/log")"
printf '\nMDLSTM, %s parameters, %s images of %s by %s\n' "$(sed -n 's/.* has \([0-9]*\) parameters.*/\1/p' "$work/log")" \
  "$batch_size" "$width" "$height"
printf '  %-8s %8s %8s %14s %8s %8s\n' threads "CPU s" "wall s" "GFLOP/s a core" peak share
for threads in 1 2; do
  letter-benchmark --num-threads=$threads --optimizer=nadam --frames="$width" --height="$height" --batch-size="$batch_size" \
    --steps="$steps" "$work/0.mdl" >"$work/$threads" 2>"$work/log" || die "$(<"$work/log")"
  cut -d ' ' -f 2 "$work/$threads" | xargs printf '  %-8s %8s %8s %14s %8s %8s\n' $threads
done
awk '$1 == "share-of-peak" { exit !($2 >= 0.5) }' "$work/1" || die "the MDLSTM trains at under half of the peak rate"
