#!/usr/bin/env bash
# Makes a lang folder from a dictionary.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

position_dependent_phones=true
share_silence_phones=false
sil_prob=0.5
num_sil_states=5
num_nonsil_states=3
usage="Usage: prepare_lang.sh [options] DICT UNKNOWN_WORD TMP LANG
DICT has lexicon.txt (or lexiconp.txt), silence_phones.txt, nonsilence_phones.txt and optional_silence.txt.
With lexiconp_silprob.txt and silprob.txt, their probabilities take the place of --sil-prob. TMP is not used.
  --position-dependent-phones BOOL  variants of each phone by its place in the word ($position_dependent_phones)
  --share-silence-phones BOOL       all silence phones share their pdfs ($share_silence_phones)
  --sil-prob P                      probability of a silence at the start and after each word ($sil_prob)
  --num-sil-states N                HMM states of a silence phone ($num_sil_states)
  --num-nonsil-states N             HMM states of any other phone ($num_nonsil_states)"
. parse_options.sh
(($# == 4)) || die "$usage"
dict=$1 unknown_word=$2 lang=$4

prepare-lang --print-args=false --position-dependent-phones="$position_dependent_phones" \
  --share-silence-phones="$share_silence_phones" --sil-prob="$sil_prob" --num-sil-states="$num_sil_states" \
  --num-nonsil-states="$num_nonsil_states" "$dict" "$unknown_word" "$lang"
say "$lang has $(($(wc -l <"$lang/words.txt") - 4)) words and $(wc -l <"$lang/phones/sets.txt") phones"
