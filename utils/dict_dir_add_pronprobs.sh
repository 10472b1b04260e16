#!/usr/bin/env bash
# Copies a dictionary, with the probabilities that the counts of get_prons.sh give.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

max_normalize=true
usage="Usage: dict_dir_add_pronprobs.sh [options] DICT PRON_COUNTS [SIL_COUNTS BIGRAM_COUNTS] NEW_DICT
The counts are pron_counts_nowb.txt, sil_counts_nowb.txt and pron_bigram_counts_nowb.txt of get_prons.sh.
Writes lexiconp.txt; with all three, also lexiconp_silprob.txt and silprob.txt.
  --max-normalize BOOL  each word's likeliest pronunciation gets the probability 1 ($max_normalize)"
. parse_options.sh
(($# == 3 || $# == 5)) || die "$usage"

add-pron-probs --print-args=false --max-normalize="$max_normalize" "$@"
say "${!#}/lexiconp.txt has $(wc -l <"${!#}/lexiconp.txt") pronunciations"
