#!/usr/bin/env bash
# Copies a lang folder and adds a language model to it, as G.fst.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

max_oov_rate=0.95
usage="Usage: format_lm.sh [options] LANG ARPA LEXICON OUT_LANG
ARPA may be gzipped. LEXICON is not used: the words are those of LANG/words.txt.
  --max-oov-rate P  refuse if other words have more than this share of the unigram probability ($max_oov_rate)"
. parse_options.sh
(($# == 4)) || die "$usage"
lang=$1 arpa=$2 out=$4
need_files "$lang"/{words.txt,phones.txt,topo,L.fst,L_disambig.fst,phones,oov.int,oov.txt}

grammar=$(mktemp)
trap 'rm -f "$grammar"' EXIT
arpa2fst --print-args=false --disambig-symbol='#0' --max-oov-rate="$max_oov_rate" \
  --read-symbol-table="$lang/words.txt" "$arpa" - >"$grammar"

mkdir -p "$out"
if [[ ! $lang -ef $out ]]; then
  rm -rf "$out/G.fst" "$out/phones"
  cp -RL "$lang"/{words.txt,phones.txt,topo,L.fst,L_disambig.fst,phones,oov.int,oov.txt} "$out"
fi
cat "$grammar" >"$out/G.fst.part"
mv "$out/G.fst.part" "$out/G.fst"
say "wrote $out/G.fst"
