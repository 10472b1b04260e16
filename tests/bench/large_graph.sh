#!/usr/bin/env bash
# Builds one decoding graph of 200,000 words with our mkgraph.sh, and with Kaldi's over Kaldi's programs.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

words=200000
dictionary=/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
stage=1
usage="Usage: large_graph.sh [options] KALDI_CHECKOUT ARPA MODEL_DIR WORK
Needs Kaldi's programs (\$JEBENA_KALDI). ARPA is an upper-case English model, gzipped or not. MODEL_DIR is a triphone
model of egs/mini_librispeech, trained with the same dictionary.
Fails if ours takes more CPU time, or more memory than the largest of Kaldi's programs.
  --words N          The size of the vocabulary ($words)
  --dictionary FILE  In CMUdict's form (that of Debian's pocketsphinx-en-us)
  --stage N          1 lexicon and grammar, 2 Kaldi's graph, 3 ours"
. parse_options.sh
(($# == 4)) || die "$usage"
scripts=$(absolute "$1")/egs/wsj/s5 arpa=$(absolute "$2") model=$(absolute "$3") dictionary=$(absolute "$dictionary")
need_files "$scripts/utils/mkgraph.sh" "$arpa" "$model"/{tree,final.mdl} "$dictionary" "${JEBENA_KALDI:-\$JEBENA_KALDI}/bin"
mkdir -p "$4"
cd "$4"

# measure NAME COMMAND...: NAME.time gets the CPU seconds of all its processes, and the MB of the largest.
measure() {
  env time --format '%U %S %M' --output "$1.raw" "${@:2}" >"$1.log" 2>&1 || die "$1 failed: $(tail -n 3 "$1.log")"
  awk '{ printf "%.1f %.0f\n", $1 + $2, $3 / 1024 }' "$1.raw" >"$1.time"
}

# The dictionary in upper case, and compounds of its words up to the wanted number.
make_dictionary() {
  awk -v wanted="$words" '
    { $1 = toupper($1); print; if ($1 ~ /\)$/) next; count++ }
    NF <= 7 { word[short + 0] = $1; $1 = ""; phones[short++] = $0 }
    END {
      for (i = 0; count < wanted; count++) {
        a = (++i * 7919) % short; b = (i * 104729 + int(i / short)) % short
        print word[a] "+" word[b] phones[a] phones[b]
      }
    }' "$dictionary"
}

# make_arpa WORDS: the model with a small unigram probability for each word that it lacks.
make_arpa() {
  gzip -dcf "$arpa" >given.arpa
  awk 'NR == FNR { if (/^\\/) unigrams = /^\\1-grams/; else if (unigrams) known[$2]; next }
    !($1 in known) && $1 !~ /^[<#]/ { printf "-7.5\t%s\n", $1 }' given.arpa "$1" >added
  awk -v added="$(wc -l <added)" '
    /^ngram +1 *=/ { sub(/.*=/, ""); $0 = "ngram 1=" $0 + added }
    { print }
    /^\\1-grams/ { while ((getline line <"added") > 0) print line }' given.arpa
}

if ((stage <= 1)); then
  make_dictionary >dictionary
  prepare-dict --print-args=false --unknown-phone=SPN --group-stress dictionary dict
  prepare_lang.sh dict "<UNK>" local lang
  cmp -s <(grep -v '^#' lang/phones.txt) <(grep -v '^#' "$model/phones.txt") || die "$model has other phones than lang"
  make_arpa lang/words.txt >lm.arpa
  grammar=(--disambig-symbol='#0' --read-symbol-table=lang/words.txt lm.arpa lang/G.fst)
  measure kaldi_grammar "$JEBENA_KALDI/bin/arpa2fst" "${grammar[@]}"
  measure our_grammar arpa2fst "${grammar[@]}"
fi
if ((stage <= 2)); then
  rm -rf lang/tmp kaldi_graph
  PATH=$JEBENA_KALDI/bin:/usr/bin:/bin measure kaldi_graph "$scripts/utils/mkgraph.sh" lang "$model" kaldi_graph
fi
measure our_graph "$JEBENA_ROOT/utils/mkgraph.sh" lang "$model" our_graph

echo "$(wc -l <lang/words.txt) symbols; $(grep '^ngram' lm.arpa | xargs)"
printf '%-14s %8s %8s\n' "" "CPU s" "peak MB"
for name in {kaldi,our}_grammar {kaldi,our}_graph; do
  read -r seconds megabytes <"$name.time"
  printf '%-14s %8s %8s\n' "$name" "$seconds" "$megabytes"
done
for name in {kaldi,our}_graph; do
  echo "$name:$("$JEBENA_KALDI/bin/fstinfo" --test_properties=false --info_type=long "$name/HCLG.fst" |
    awk '/^# of (states|arcs)/ { printf " %s %s", $4, $3 }')"
done
paste {kaldi,our}_graph.time | awk '{ exit !($3 <= $1 && $4 <= $2) }' || die "our graph takes more time or memory"
