#!/usr/bin/env bash
# Extracts i-vectors as a live decoder would: one every few frames, from what the speaker has said so far.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: extract_ivectors_online.sh [options] <data-dir> <extractor-dir> <ivector-dir>
Writes ivector_online.scp, for the --online-ivector-dir of training and decoding.
  --ivector-period N              The frames from one i-vector to the next (10)
  --num-gselect N, --min-post X, --posterior-scale X   As in the extractor's training (5, 0.025, 0.1)
  --max-count X                   Beyond this count the prior grows with the data (0: no limit)
  --use-vad true                  Weight the frames by <data-dir>/vad.scp
  --compress false                Store floats instead of about a byte a value
  --nj N, --cmd CMD               How many jobs, and what runs them"
nj=30
cmd=run.pl
stage=0
ivector_period=10
num_gselect=5
min_post=0.025
posterior_scale=0.1
max_count=0.0
use_vad=false
compress=true
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 extractor=$2 dir=$3
. "$JEBENA_ROOT/steps/online/nnet2/common.sh"

need_files "$extractor"/{final.ie,final.dubm,final.mat,global_cmvn.stats,splice_opts,online_cmvn.conf}
check_features "$extractor"
full_dir=$(absolute "$dir") extractor=$(absolute "$extractor")
[[ $full_dir$extractor != *[,#]* ]] || die "a table or a conf file cannot name a path with ',' or '#', as $full_dir or $extractor is"
weights=()
if $use_vad; then
  need_files "$data/vad.scp"
  weights=(--frame-weights-rspecifier="scp:$data/vad.scp")
fi
split_speakers "$nj"
mkdir -p "$dir/conf"
rm -f "$dir/ivector_online.scp"
cp "$extractor/online_cmvn.conf" "$dir/conf"
tr -s ' \t' '\n' <"$extractor/splice_opts" >"$dir/conf/splice.conf"
settings=(
  --cmvn-config="$full_dir/conf/online_cmvn.conf" --splice-config="$full_dir/conf/splice.conf"
  --lda-matrix="$extractor/final.mat" --global-cmvn-stats="$extractor/global_cmvn.stats"
  --diag-ubm="$extractor/final.dubm" --ivector-extractor="$extractor/final.ie" --ivector-period="$ivector_period"
  --num-gselect="$num_gselect" --min-post="$min_post" --posterior-scale="$posterior_scale"
  --max-remembered-frames=1000 --max-count="$max_count"
)
if [[ -f $extractor/online_cmvn_iextractor ]]; then settings+=(--online-cmvn-iextractor=true); fi
printf '%s\n' "${settings[@]}" >"$dir/conf/ivector_extractor.conf"

if ((stage <= 0)); then
  rm -f "$dir"/ivector_online.*.{ark,scp}
  run_jobs extract_ivectors ivector-extract-online2 --config="$dir/conf/ivector_extractor.conf" "${weights[@]}" \
    "ark:$dir/split/JOB.spk2utt" "scp:$dir/split/JOB.feats.scp" ark:- \| copy-feats --compress="$compress" ark:- \
    "ark,scp:$full_dir/ivector_online.JOB.ark,$full_dir/ivector_online.JOB.scp"
fi
count_done extract_ivectors ivector-extract-online2 use
echo "$ivector_period" >"$dir/ivector_period"
extractor_id "$extractor" >"$dir/final.ie.id"
job_files "$dir/ivector_online." .scp
sort "${files[@]}" | replace "$dir/ivector_online.scp"
rm -r "$dir/split"
say "$dir has i-vectors for $coverage, ${SECONDS}s"
