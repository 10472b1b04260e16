#!/usr/bin/env bash
# Sums each speaker's feature statistics, for apply-cmvn.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: compute_cmvn_stats.sh <data-dir> [<log-dir> [<cmvn-dir>]]
Writes cmvn.scp. The folders default to <data-dir>/log and <data-dir>/data."
. parse_options.sh
(($# >= 1 && $# <= 3)) || die "$usage"
data=$1
log_dir=${2:-$data/log}
cmvn_dir=$(absolute "${3:-$data/data}")
name=$(basename "$(absolute "$data")")

need_files "$data/feats.scp" "$data/utt2spk"
mkdir -p "$cmvn_dir"
rm -f "$data/cmvn.scp"
utt2spk_to_spk2utt.pl "$data/utt2spk" |
  cmd=run.pl submit "$log_dir/cmvn_$name.log" compute-cmvn-stats --spk2utt=ark:- "scp:$data/feats.scp" \
    "ark,scp:$cmvn_dir/cmvn_$name.ark,$data/cmvn.scp"
say "$data/cmvn.scp has statistics for $(wc -l <"$data/cmvn.scp") speaker(s)"
