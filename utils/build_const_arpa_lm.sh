#!/usr/bin/env bash
# Copies a lang folder and adds a language model to it, packed for rescoring, as G.carpa.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

max_oov_rate=0.95
usage="Usage: build_const_arpa_lm.sh [options] ARPA LANG NEW_LANG
ARPA may be gzipped. Its n-grams with words outside LANG/words.txt are left out.
  --max-oov-rate P  refuse if such words have more than this share of the unigram probability ($max_oov_rate)"
. parse_options.sh
(($# == 3)) || die "$usage"
arpa=$1 lang=$2 out=$3
need_files "$lang"/{words.txt,phones.txt,topo,L.fst,L_disambig.fst,phones,oov.int,oov.txt}

mkdir -p "$out"
if [[ ! $lang -ef $out ]]; then
  rm -rf "$out/G.carpa" "$out/phones"
  cmp -s "$lang/words.txt" "$out/words.txt" || rm -f "$out/G.fst"
  cp -RLf "$lang"/{words.txt,phones.txt,topo,L.fst,L_disambig.fst,phones,oov.int,oov.txt} "$out"
fi
arpa-to-const-arpa --print-args=false --read-symbol-table="$lang/words.txt" --unk-symbol="$(<"$lang/oov.int")" \
  --max-oov-rate="$max_oov_rate" "$arpa" "$out/G.carpa"
say "wrote $out/G.carpa"
