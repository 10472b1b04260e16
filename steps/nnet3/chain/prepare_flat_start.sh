#!/usr/bin/env bash
# Makes what chain training needs from the transcripts alone, in place of a GMM's tree and lattices.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: prepare_flat_start.sh [options] <data-dir> <chain-lang-dir> <dir>
Writes a tree, a final.mdl that carries the transition model, each transcript's graph in fst.*.scp, and a random
path of each in ali.*.gz, for the phone LM. Give <dir> to train.sh --flat-start true as --tree-dir.
  --type mono|biphone   Pdfs for each phone, or for each phone after each other one (mono)
  --min-biphone-count N A phone's contexts that are rarer than this share pdfs (100)
  --nj N, --cmd CMD     How many jobs, and what runs them"
nj=4
cmd=run.pl
type=mono
min_biphone_count=100
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 lang=$2 dir=$3
. "$JEBENA_ROOT/steps/job_common.sh"
[[ $type == mono || $type == biphone ]] || die "--type takes mono or biphone, not '$type'"
need_files "$data/text" "$lang"/{topo,L.fst,words.txt,phones.txt,oov.int,phones/{sets.int,disambig.int,context_indep.csl}}

rm -f "$dir"/{final.mdl,typical_lengths,fst.*.{ark,scp},ali.*.gz,log/*.log}
split_jobs
cp "$lang/phones.txt" "$dir"

# In one piece, so that the share of unknown words is judged over all the text.
sym2int.pl --map-oov "$(<"$lang/oov.int")" -f 2- "$lang/words.txt" "$data/text" >"$dir/split/text.int"
for ((job = 1; job <= nj; job++)); do
  awk 'FILENAME == ARGV[1] { own[$1]; next } $1 in own' "$dir/split/$job/feats.scp" "$dir/split/text.int" \
    >"$dir/split/$job/text.int"
done

# make_graphs TREE_PROGRAM OPTION...
make_graphs() {
  local graphs
  graphs=$(absolute "$dir")/fst.JOB
  run_once init "$@" --shared-phones="$lang/phones/sets.int" "$lang/topo" 1 "$dir/0.mdl" "$dir/tree"
  run_jobs compile_graphs compile-train-graphs --read-disambig-syms="$lang/phones/disambig.int" "$dir"/{tree,0.mdl} \
    "$lang/L.fst" "ark:$dir/split/JOB/text.int" "ark,scp:$graphs.ark,$graphs.scp"
  # The numerator keeps only what the phone LM allows, and so each utterance keeps at least this path.
  run_jobs draw_paths align-equal-compiled "ark:$graphs.ark" "scp:$dir/split/JOB/feats.scp" "$(to_gz "$dir/ali.JOB.gz")"
  count_done draw_paths align-equal-compiled "make graphs for"
}

make_graphs gmm-init-mono
if [[ $type == biphone ]]; then
  gunzip -c "$dir"/ali.*.gz | ali-to-phones --print-args=false "$dir/0.mdl" ark:- ark,t:- 2>"$dir/log/count.log" |
    awk '{ for (i = 3; i <= NF; i++) count[$(i - 1) " " $i]++ } END { for (pair in count) print pair, count[pair] }' |
    sort >"$dir/biphone_counts" || die "cannot count the pairs of phones; see $dir/log/count.log"
  make_graphs gmm-init-biphone --ci-phones="$(<"$lang/phones/context_indep.csl")" \
    --phone-counts="$dir/biphone_counts" --min-biphone-count="$min_biphone_count"
fi

# The median and then the deciles, from which train.sh plans its memory and time.
feat-to-len --print-args=false "scp:$data/feats.scp" ark,t:- | awk '$2 > 0 { print $2 }' | sort -n | awk '{ at[NR] = $1 }
  END { printf "%d", at[int((NR + 1) / 2)]; for (i = 1; i <= 10; i++) printf ",%d", at[int((NR * i + 9) / 10)]; print "" }' \
  >"$dir/typical_lengths"
mv "$dir/0.mdl" "$dir/final.mdl"
say "$dir has a $type tree and the graphs of $coverage, ${SECONDS}s"
