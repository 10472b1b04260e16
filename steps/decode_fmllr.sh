#!/usr/bin/env bash
# Decodes data with a GMM model, adapts the features to each speaker from that result, and decodes again.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: decode_fmllr.sh [options] <graph-dir> <data-dir> <decode-dir>
Writes lat.*.gz and the transforms trans.*. The unadapted pass goes to <decode-dir>.si; both are scored. The models
are final.alimdl and final.mdl in the parent of <decode-dir>.
  --beam X, --max-active N              Of the adapted search (13, 7000)
  --first-beam X, --first-max-active N  Of the unadapted search (10, 2000)
  --lattice-beam X                      Of the lattices (6)
  --acwt X                              The acoustic scale of searches and posteriors (0.083333)
  --silence-weight X                    How much silence counts for the transforms (0.01)
  --fmllr-update-type T                 full, diag, offset or none (full)
  --si-dir DIR                          Take the unadapted lattices from there, and skip that pass
  --alignment-model FILE                Another model for the unadapted pass
  --adapt-model FILE                    Another model for the transforms and the adapted search
  --final-model FILE                    Another model for the final acoustic costs
  --skip-scoring true                   Do not run score.sh, which takes --scoring-opts
  --nj N, --cmd CMD                     How many jobs, one per speaker at most, and what runs them"
nj=4
cmd=run.pl
beam=13.0
max_active=7000
first_beam=10.0
first_max_active=2000
lattice_beam=6.0
acwt=0.083333
silence_weight=0.01
fmllr_update_type=full
si_dir=
alignment_model=
adapt_model=
final_model=
skip_scoring=false
scoring_opts=
. parse_options.sh
(($# == 3)) || die "$usage"
graph=$1 lang=$1 data=$2 dir=${3%/} whole_speakers=true
. "$JEBENA_ROOT/steps/gmm_common.sh"
feature_dir=$(dirname "$dir")
alignment_model=${alignment_model:-$(unadapted_model "$feature_dir")}
adapt_model=${adapt_model:-$feature_dir/final.mdl}
final_model=${final_model:-$feature_dir/final.mdl}

start_folder() {
  rm -f "$dir"/{lat.*.gz,trans.*,wer_*,log/*.log}
  split_jobs
}

unadapted_pass() {
  local dir=$1
  start_folder
  decode decode "$alignment_model" "$dir/lat.JOB.gz" --beam="$first_beam" --max-active="$first_max_active"
  say "decoded $coverage without adaptation into $dir, ${SECONDS}s"
  score "$dir"
}

# lattice_speech MODEL LATTICES: the rspecifier of the lattices' posteriors.
lattice_speech() {
  speech_posteriors "$1" "$silence_weight" lattice-to-post --acoustic-scale="$acwt" "$(q "$2")" ark:-
}

need_files "$alignment_model" "$adapt_model" "$final_model" "$graph"/{HCLG.fst,words.txt,phones/silence.csl}
check_features "$feature_dir"
check_graph "$feature_dir" "$graph"
[[ ! $si_dir -ef $dir ]] || die "the output folder must not be the --si-dir"
start_folder
if [[ -z $si_dir ]]; then
  unadapted_pass "$dir.si"
  first_lattices=$(from_gz "$dir.si/lat.JOB.gz")
else
  first_lattices=$(joined "gunzip -c" "$si_dir" lat. .gz)
  run_once share_lattices lattice-copy "ark:$first_lattices |" "ark,scp:$dir/split/lat.ark,$dir/split/lat.scp"
  share_out lat.scp utt2spk
  first_lattices=scp:$dir/split/JOB/lat.scp
fi
estimate_fmllr fmllr_pass1 "$adapt_model" "$(lattice_speech "$alignment_model" "$first_lattices")" \
  "$dir/split/JOB/trans" "$alignment_model"
report_fmllr fmllr_pass1

# These lattices keep every alignment, so that the best can be chosen after the transforms have improved.
raw=$dir/split/JOB/lat.gz
decode decode "$adapt_model" "$raw" --beam="$beam" --max-active="$max_active" --determinize-lattice=false
narrowed="ark:lattice-determinize-pruned --acoustic-scale=$acwt --beam=4.0 $(q "$(from_gz "$raw")") ark:- |"
estimate_fmllr fmllr_pass2 "$adapt_model" "$(lattice_speech "$adapt_model" "$narrowed")" "$dir/trans.JOB"
run_jobs acoustic_rescore gmm-rescore-lattice "$final_model" "$(from_gz "$raw")" "$(features)" ark:- \| \
  lattice-determinize-pruned --acoustic-scale="$acwt" --beam="$lattice_beam" ark:- "$(to_gz "$dir/lat.JOB.gz")"
rm -f "$dir"/split/{lat.ark,*/{lat.gz,trans}}
say "decoded $coverage into $dir, ${SECONDS}s"
score "$dir"
