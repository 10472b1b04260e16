#!/usr/bin/env bash
# Makes the decoding graph of a model and a lang folder that has a G.fst.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

transition_scale=1.0
self_loop_scale=
max_memory=
removed_words=
usage="Usage: mkgraph.sh [options] LANG MODEL_DIR GRAPH_DIR
  --transition-scale X  weight of the choice among the ways out of an HMM state ($transition_scale)
  --self-loop-scale X   weight of the choice between looping and leaving; 1.0 for a chain model, otherwise 0.1
  --max-memory SIZE     stop with an error beyond this, such as 8G; by default, what is free
  --remove-oov          leave out the word of LANG/oov.int"
# Kaldi's recipes may give these switches. The tree tells the context.
arguments=()
for argument; do
  case $argument in
    --mono | --left-biphone | --quinphone) ;;
    --remove-oov) removed_words=oov.int ;;
    *) arguments+=("$argument") ;;
  esac
done
set -- "${arguments[@]}"
. parse_options.sh
(($# == 3)) || die "$usage"
lang=$1 model_dir=$2 dir=$3
need_files "$lang"/{L_disambig.fst,G.fst,words.txt,phones.txt,phones/disambig.int} "$model_dir"/{tree,final.mdl}
if [[ -f $model_dir/phones.txt ]] && ! cmp -s <(grep -v '^#' "$model_dir/phones.txt") <(grep -v '^#' "$lang/phones.txt"); then
  die "$model_dir was trained with other phones than those of $lang; compare their phones.txt"
fi
# Only a chain topology gives a self-loop a pdf of its own.
hmms=$(copy-transition-model --print-args=false --binary=false "$model_dir/final.mdl" -)
if [[ -f $model_dir/frame_subsampling_factor || $hmms == *'<SelfLoopPdfClass>'* ]]; then
  [[ ${self_loop_scale:=1.0} =~ ^1(\.0*)?$ ]] || die "$model_dir has a chain model, which needs --self-loop-scale 1.0; leave the option out"
fi
: "${self_loop_scale:=0.1}"

cmd=run.pl submit "$dir/log/make_hclg.log" make-hclg --transition-scale="$transition_scale" --self-loop-scale="$self_loop_scale" \
  --max-memory="$max_memory" --remove-words="${removed_words:+$lang/$removed_words}" --write-grammar="$dir/grammar.fst" \
  "$model_dir/tree" "$model_dir/final.mdl" "$lang/L_disambig.fst" "$lang/phones/disambig.int" "$lang/G.fst" \
  "$dir/HCLG.fst"
cksum <"$model_dir/tree" >"$dir/tree.cksum"
if [[ ! $lang -ef $dir ]]; then
  rm -rf "$dir/phones"
  cp -RL "$lang"/{words.txt,phones.txt,phones,L_disambig.fst} "$dir"
fi
grep '^WARNING' "$dir/log/make_hclg.log" >&2 || true
say "$dir: $(grep -o 'HCLG has .*' "$dir/log/make_hclg.log")"
