#!/usr/bin/env bash
# Copies some utterances of a data directory.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage="Usage: subset_data_dir.sh [--invert] [RULE] <data-dir> <count> <out-dir>
   or: subset_data_dir.sh [--invert] (--utt-list FILE|--spk-list FILE) <data-dir> <out-dir>
Without a rule, the utterances are spread evenly over the sorted ids.
  --first, --last, --shortest
  --per-spk    <count> utterances of each speaker
  --speakers   Whole speakers, until there are <count> utterances
  --invert     All the utterances that would not have been taken"

# The rules take no value, which parse_options.sh cannot express.
options=()
while [[ ${1:-} == --* ]]; do
  case $1 in
    --help) echo "$usage" && exit ;;
    --first | --last | --shortest | --per-spk | --speakers) options+=("--rule=${1#--}") ;;
    --utt-list | --spk-list) options+=("$1=${2:?$1 needs a file}") && shift ;;
    *) options+=("$1") ;;
  esac
  shift
done
(($# == 2 || $# == 3)) || die "$usage"

if [[ ${options[*]} == *--rule=shortest* && -f $1/feats.scp && ! -f $1/utt2num_frames ]]; then
  feat-to-len --print-args=false "scp:$1/feats.scp" "ark,t:$1/utt2num_frames"
fi
exec subset-data-dir --print-args=false "${options[@]}" "$@"
