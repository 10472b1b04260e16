#!/usr/bin/env bash
# Cuts features and lattices into the shuffled archives of examples that chain training reads.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"
. "$JEBENA_ROOT/steps/nnet3/features.sh"

usage="Usage: get_egs.sh [options] <data-dir> <chain-dir> <lattice-dir> <egs-dir>
<chain-dir> has tree, 0.trans_mdl and normalization.fst; <lattice-dir> has lat.*.gz and their final.mdl.
  --frames-per-eg N,N...            Lengths of chunks, the main one first (25)
  --frames-overlap-per-eg N         Frames that neighbouring chunks share (0)
  --frames-per-iter N               Frames in an archive (400000)
  --left-context N, --right-context N                 Frames around each chunk (4, 4)
  --left-context-initial N, --right-context-final N   The same at the ends of an utterance
  --left-tolerance N, --right-tolerance N             How far a phone may move, in lattice frames (5, 5)
  --frame-subsampling-factor N      Feature frames per output (3)
  --alignment-subsampling-factor N  Lattice frames per output (3)
  --num-utts-subset N               Recordings to hold out, but no more than 2% (300)
  --cmvn-opts OPTIONS               For apply-cmvn, with each utterance's own statistics
  --online-cmvn true                For apply-cmvn-online instead, so that the model can follow a stream
  --online-ivector-dir DIR          Give each example one of its utterance's i-vectors
  --constrained false               Let phones move freely inside a chunk
  --flat-start true                 Whole utterances; <lattice-dir> is from prepare_flat_start.sh
  --length-step X                   With that: how far apart the lengths of examples are (0.15)
  --compress BOOL, --srand N        Store features in a byte each (true); the seed (0)
  --nj N, --cmd CMD                 How many jobs, and what runs them"
nj=4
cmd=run.pl
frames_per_eg=
frames_overlap_per_eg=0
frames_per_iter=400000
left_context=4
right_context=4
left_context_initial=-1
right_context_final=-1
left_tolerance=5
right_tolerance=5
frame_subsampling_factor=3
alignment_subsampling_factor=3
num_utts_subset=300
num_egs_diagnostic=400
num_train_egs_combine=1000
cmvn_opts=
online_cmvn=false
online_ivector_dir=
constrained=true
flat_start=false
length_step=0.15
compress=true
srand=0
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 chain_dir=$2 lat_dir=$3 dir=$4
work=$dir/parts
readonly most_lost_percent=20

[[ ${frames_per_eg:=25} =~ ^[1-9][0-9]*(,[1-9][0-9]*)*$ ]] ||
  die "--frames-per-eg takes lengths such as 140,100,60, not '$frames_per_eg'"
((nj > 0 && frames_per_iter > 0 && num_utts_subset > 0 && frame_subsampling_factor > 0)) ||
  die "--nj, --frames-per-iter, --num-utts-subset and --frame-subsampling-factor must be positive"
need_files "$data/feats.scp" "$chain_dir"/{tree,0.trans_mdl,normalization.fst} "$lat_dir"/{final.mdl,num_jobs}
ivector_options "$online_ivector_dir"
num_lattice_files=$(<"$lat_dir/num_jobs")

# The trainer takes info/num_archives as the sign of a finished folder, so that goes first and comes last.
rm -rf "$dir/info" "$work" "$dir"/cegs.*.ark "$dir"/*.cegs "$dir"/log/{get_supervision,get_egs,shuffle}.*.log
mkdir -p "$dir"/{info,log} "$work"
printf '%s\n' "$cmvn_opts" >"$dir/cmvn_opts"
rm -f "$dir/online_cmvn"
if $online_cmvn; then
  submit "$dir/log/global_cmvn.log" compute-cmvn-stats "scp:$data/feats.scp" "$dir/global_cmvn.stats"
  : >"$dir/online_cmvn"
fi

# lines_for KEYS TABLE: the lines of TABLE whose first word begins a line of KEYS.
lines_for() { awk 'FILENAME == ARGV[1] { wanted[$1]; next } $1 in wanted' "$1" "$2"; }

# spread COUNT: that many lines of the input at even steps, from a place that the seed picks.
spread() {
  awk -v count="$1" -v seed="${srand#-}" '{ line[NR - 1] = $0 }
    END { for (i = 0; i < NR; i++) if ((i + seed) * count % NR < count) print line[i] }'
}

measure_data() {
  sort "$data/feats.scp" >"$work/feats.scp"
  cmd=run.pl submit "$dir/log/lengths.log" feat-to-len "scp:$work/feats.scp" "ark,t:$work/lengths"
  utterances=$(wc -l <"$work/lengths")
  if [[ -n $online_ivector_dir ]]; then
    local lacking
    lacking=$(awk 'FILENAME == ARGV[1] { known[$1]; next } !($1 in known) && !count++ { first = $1 }
      END { if (count) print count, "utterances, such as", first }' "$online_ivector_dir/ivector_online.scp" "$work/lengths")
    [[ -z $lacking ]] || die "$online_ivector_dir has no i-vectors for $lacking; extract them from $data"
  fi
  num_frames=$(awk '{ sum += $2 } END { printf "%.0f", sum }' "$work/lengths")
  num_archives=$((num_frames / frames_per_iter + 1))
  # A job with nothing to write fails, so each gets a fair number of utterances.
  if ((nj > utterances / 50)); then nj=$((utterances < 50 ? 1 : utterances / 50)); fi
}

make_supervision() {
  local jobs=$((nj < num_lattice_files ? nj : num_lattice_files)) n
  for ((n = 1; n <= num_lattice_files; n++)); do
    need_files "$lat_dir/lat.$n.gz"
    printf '%s\0' "$lat_dir/lat.$n.gz" >>"$work/lattices.$((n % jobs + 1))"
  done
  submit JOB=1:"$jobs" "$dir/log/get_supervision.JOB.log" \
    lattice-align-phones --replace-output-symbols=true "$lat_dir/final.mdl" \
    "ark:xargs -0 gunzip -c -- <$(q "$work/lattices.JOB") |" ark:- \| \
    chain-get-supervision --lattice-input=true --frame-subsampling-factor="$alignment_subsampling_factor" \
    --left-tolerance="$left_tolerance" --right-tolerance="$right_tolerance" --convert-to-pdfs="$constrained" \
    "$chain_dir"/{tree,0.trans_mdl} ark:- "ark,scp:$work/supervision.JOB.ark,$work/supervision.JOB.scp"
  sort "$work"/supervision.*.scp >"$work/supervision.scp"
}

# Writes valid_uttlist, train_subset_uttlist and train_uttlist. Copies of a recording (utt2uniq) stay together.
choose_subsets() {
  local shortest recordings held
  shortest=$(tr , '\n' <<<"$frames_per_eg" | sort -n | sed -n 1p)
  lines_for "$work/supervision.scp" "$work/lengths" |
    awk -v least=$((shortest + frame_subsampling_factor - 1)) '$2 >= least { print $1 }' >"$work/usable"
  if [[ -f $data/utt2uniq ]]; then cat "$data/utt2uniq"; fi |
    awk 'FILENAME == "-" { source[$1] = $2; next } { print ($1 in source ? source[$1] : $1), $1 }' \
      - "$work/lengths" >"$work/sources"
  awk 'FILENAME == ARGV[1] { usable[$1]; next } $2 in usable { print $1 }' "$work/usable" "$work/sources" |
    sort -u >"$work/recordings"
  recordings=$(wc -l <"$work/recordings")
  ((recordings >= 2)) ||
    die "only $recordings recordings of $data have a lattice in $lat_dir and $shortest frames; check that the" \
      "ids match, or add a shorter length to --frames-per-eg"
  held=$((recordings < 50 ? 1 : recordings / 50))
  spread $((held < num_utts_subset ? held : num_utts_subset)) <"$work/recordings" >"$work/held"
  lines_for "$work/held" "$work/sources" | cut -d' ' -f2 >"$dir/valid_uttlist"
  cut -d' ' -f1 "$work/lengths" | comm -23 - "$dir/valid_uttlist" >"$work/train_uttlist"
  comm -12 "$work/usable" "$work/train_uttlist" | spread "$num_utts_subset" >"$dir/train_subset_uttlist"
}

# select_part NAME UTTERANCES: the script files that cut_part needs.
select_part() {
  lines_for "$2" "$work/feats.scp" >"$work/$1.feats.scp"
  lines_for "$2" "$work/supervision.scp" >"$work/$1.supervision.scp"
  [[ -z $online_ivector_dir ]] || lines_for "$2" "$online_ivector_dir/ivector_online.scp" >"$work/$1.ivectors.scp"
}

# cut_part NAME: sets the array $cut to a command that prints the examples of that part.
cut_part() {
  ivector_options "$online_ivector_dir" "$work/$1.ivectors.scp"
  local maker=(nnet3-chain-get-egs --num-frames="$frames_per_eg") model=()
  if $flat_start; then
    maker=(nnet3-chain-e2e-get-egs --length-step="$length_step") model=("$chain_dir/0.trans_mdl")
  elif ! $constrained; then
    maker+=(--transition-model="$chain_dir/0.trans_mdl")
  fi
  cut=("${maker[@]}" --srand="$srand" --compress="$compress"
    --num-frames-overlap="$frames_overlap_per_eg" --frame-subsampling-factor="$frame_subsampling_factor"
    --left-context="$left_context" --left-context-initial="$left_context_initial"
    --right-context="$right_context" --right-context-final="$right_context_final" "${ivector_options[@]}"
    "$chain_dir/normalization.fst" "$(network_features "$dir" "$work/$1.feats.scp")"
    "scp:$work/$1.supervision.scp" "${model[@]}" ark:-)
}

# make_subset NAME UTTERANCES COUNT
make_subset() {
  select_part "$1" "$2"
  cut_part "$1"
  submit "$dir/log/$1.log" "${cut[@]}" \| nnet3-chain-subset-egs --n="$3" --srand="$srand" ark:- "ark:$dir/$1.cegs"
}

# An example's archive, and its place there, follow from its key: the division into jobs leaves no trace.
make_archives() {
  local pieces=() n
  split --number=r/"$nj" --numeric-suffixes=1 --suffix-length=6 "$work/train_uttlist" "$work/list."
  for ((n = 1; n <= nj; n++)); do select_part "$n" "$work/list.$(printf %06d "$n")"; done
  for ((n = 1; n <= num_archives; n++)); do pieces+=("ark:$work/piece.$n.JOB.ark"); done
  ulimit -Sn "$(ulimit -Hn)" # Each job has a file open for every archive.
  cut_part JOB
  submit JOB=1:"$nj" "$dir/log/get_egs.JOB.log" "${cut[@]}" \| \
    nnet3-chain-copy-egs --random=true --srand="$srand" ark:- "${pieces[@]}"
  count_losses
  rm -f "$work"/supervision.*.ark
  submit --max-jobs-run "$nj" JOB=1:"$num_archives" "$dir/log/shuffle.JOB.log" \
    nnet3-chain-shuffle-egs --srand="$srand" "ark:cat $(q "$work/piece.JOB.")*.ark |" "ark:$dir/cegs.JOB.ark" \
    '&&' find "$work" -name 'piece.JOB.*.ark' -delete
}

count_losses() {
  local wanted
  wanted=$(wc -l <"$work/train_uttlist")
  read -r examples used < <(sed -En 's/^LOG .*Made ([0-9]+) examples from ([0-9]+) utt.*/\1 \2/p' \
    "$dir"/log/get_egs.*.log | awk '{ a += $1; b += $2 } END { print a + 0, b + 0 }')
  ((used < wanted)) || return 0
  local report="$((wanted - used)) of $wanted utterances gave no example, being too short or without a usable"
  report+=" lattice; $dir/log/get_egs.*.log names them"
  ((100 * (wanted - used) <= most_lost_percent * wanted)) || die "$report"
  say "$report"
}

# shellcheck disable=SC2034  # The variables are read by name.
write_info() {
  local n name egs_per_archive=$((examples / num_archives)) feat_dim num_pdfs ivector_dim=0
  feat_dim=$(feat-to-dim --print-args=false "scp:$work/feats.scp" -)
  num_pdfs=$(tree-info --print-args=false "$chain_dir/tree" | sed -n 's/^num-pdfs //p')
  if [[ -n $online_ivector_dir ]]; then
    ivector_dim=$(feat-to-dim --print-args=false "scp:$online_ivector_dir/ivector_online.scp" -)
  fi
  record_extractor "$online_ivector_dir" "$dir/info"
  for ((n = 1; n <= num_archives; n++)); do
    sed -En 's/^LOG .*Shuffled ([0-9]+) examples.*/\1/p' "$dir/log/shuffle.$n.log"
  done >"$dir/info/archive_sizes"
  for name in num_frames feat_dim ivector_dim num_pdfs frames_per_eg egs_per_archive {left,right}_context \
    left_context_initial right_context_final num_archives; do
    echo "${!name}" >"$dir/info/$name"
  done
}

measure_data
if $flat_start; then
  need_files "$lat_dir/fst.1.scp"
  sort "$lat_dir"/fst.*.scp >"$work/supervision.scp"
else
  make_supervision
fi
choose_subsets
make_subset valid_diagnostic "$dir/valid_uttlist" "$num_egs_diagnostic"
make_subset train_diagnostic "$dir/train_subset_uttlist" "$num_egs_diagnostic"
make_subset combine "$dir/train_subset_uttlist" "$num_train_egs_combine"
make_archives
write_info
rm -r "$work"
say "$examples examples from $used utterances are in $num_archives archives in $dir;" \
  "$(wc -l <"$dir/valid_uttlist") utterances are held out, ${SECONDS}s"
