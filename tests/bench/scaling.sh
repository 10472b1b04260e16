#!/usr/bin/env bash
# Checks that the steps which touch the whole corpus take time in proportion to it, and no more memory.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: scaling.sh [options] <data-dir> <chain-dir> <lattice-dir>
Makes features and examples of the data, and of copies of it under new ids, and shuffles the examples. Fails if a
step takes over 1.1 times the CPU seconds per copy, or its largest process over 1.5 times the memory.
The folders are those of get_egs.sh: for instance data/train_sp, exp/chain/small and exp/tri3_lats_train_sp after
egs/mini_librispeech. Ten copies need 0.7 GB under \$TMPDIR for each hour of speech.
  --copies N   (10)
  --nj N       (2)"
copies=10
nj=2
. parse_options.sh
(($# == 3 && copies > 1)) || die "$usage"
data=$1 chain_dir=$2 lat_dir=$3
need_files "$data/wav.scp" "$chain_dir"/{tree,0.trans_mdl,normalization.fst} "$lat_dir"/{final.mdl,lat.1.gz}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# repeat COUNT: writes $work/COUNT/data, and lattices to match.
repeat() {
  local out=$work/$1 copy parts=()
  mkdir -p "$out/lats"
  for ((copy = 1; copy <= $1; copy++)); do
    parts+=("$out/copy$copy")
    copy_data_dir.sh --audio-only true --utt-prefix "c$copy-" --spk-prefix "c$copy-" "$data" "$out/copy$copy"
    sed "s/^/c$copy-/" "$work/lat.scp" | lattice-copy scp:- ark:- | gzip -1 >"$out/lats/lat.$copy.gz"
  done
  combine_data.sh "$out/data" "${parts[@]}"
  cp "$lat_dir/final.mdl" "$out/lats"
  echo "$1" >"$out/lats/num_jobs"
}

# measure NAME COUNT COMMAND...: leaves user and system seconds and peak kilobytes in $work/NAME.COUNT.
measure() {
  say "$1, $2 times"
  env time --format '%U %S %M' --output "$work/$1.$2" "${@:3}" >"$work/log" 2>&1 || die "$(tail "$work/log")"
}

gunzip -c "$lat_dir"/lat.*.gz | lattice-copy --print-args=false ark:- "ark,scp:$work/lat.ark,$work/lat.scp"
for count in 1 "$copies"; do
  out=$work/$count
  repeat "$count" >"$work/log" 2>&1 || die "$(tail "$work/log")"
  measure features "$count" make_mfcc.sh --nj "$nj" --mfcc-config "$JEBENA_ROOT/egs/librispeech/conf/mfcc_hires.conf" \
    "$out/data"
  measure examples "$count" "$JEBENA_ROOT/steps/nnet3/chain/get_egs.sh" --nj "$nj" --frames-per-eg 150,140,100 \
    --left-context 17 --right-context 13 "$out/data" "$chain_dir" "$out/lats" "$out/egs"
  # The shuffling is a part of that step, and its jobs' logs say what they took.
  sed -En 's/^# Resources: cpu=([0-9.]+)s peak-memory=([0-9]+)M.*/\1 \2/p' "$out"/egs/log/shuffle.*.log |
    awk '{ cpu += $1; if ($2 > peak) peak = $2 } END { print cpu, 0, 1024 * peak }' >"$work/shuffling.$count"
  say "$(<"$out/egs/info/num_frames") frames made $(du -sm "$out/egs" | cut -f 1) MB of examples," \
    "from $(du -sm "$out/data/data" | cut -f 1) MB of features"
  rm -r "$out"
done

printf '\n%-10s %24s %24s\n' '' "CPU s: 1, $copies, ratio" "peak MB: 1, $copies, ratio"
missed=()
for name in features examples shuffling; do
  paste "$work/$name".{1,"$copies"} | awk -v name=$name -v copies="$copies" '{
    one = $1 + $2; many = $4 + $5
    printf "%-10s %8.1f %8.1f %6.2f %8.0f %8.0f %6.2f\n", name, one, many, many / one, $3 / 1024, $6 / 1024, $6 / $3
    exit many > 1.1 * copies * one || $6 > 1.5 * $3 }' || missed+=("$name")
done
((${#missed[@]} == 0)) || die "these do not scale: ${missed[*]}"
