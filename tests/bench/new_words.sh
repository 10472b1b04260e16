#!/usr/bin/env bash
# new_words.sh WORK MODEL_DIR: takes twenty words out of the lexicon and the LM of a finished egs/mini_librispeech, and
# measures how many of their occurrences jebena adapt brings back. It writes to the current folder.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"
work=$1 model=$2 data=$1/data/dev_clean_small

# The commonest long words of the test set that the training text has at most once, as names would be.
awk 'FNR == 1 { file++ } file == 1 { known[$1] } file == 2 { for (i = 2; i <= NF; i++) trained[$i]++ }
  file == 3 { for (i = 2; i <= NF; i++) if (length($i) > 4 && ($i in known) && trained[$i] < 2) count[$i]++ }
  END { for (word in count) print count[word], word }' "$work/data/lang_test/words.txt" "$work/data/train/text" "$data/text" |
  sort -k 1,1nr -k 2 | awk 'NR <= 20 { print $2 }' >names

cp -r "$work/data/lang_test" lang
sym2int.pl lang/words.txt names >lang/oov.int
awk 'NR == FNR { out[$1]; next } !($1 in out)' names "$work/data/lang_test/phones/align_lexicon.txt" >lang/phones/align_lexicon.txt
mkgraph.sh --remove-oov lang "$model" graph
jebena-export --graph=graph "$model" without
time jebena-adapt --words=names without with

for bundle in without with; do
  "$JEBENA_ROOT/steps/decode_bundle.sh" $bundle "$data" decode_$bundle >/dev/null
  # Words are matched within their utterance, whatever their order.
  awk -v bundle=$bundle 'FNR == 1 { file++ } file == 1 { name[$1] }
    file == 2 { for (i = 2; i <= NF; i++) { left[$1, $i]++; said[$i in name]++ } }
    file == 3 { for (i = 2; i <= NF; i++) if (left[$1, $i]-- > 0) right[$i in name]++; else if ($i in name) wrong++ }
    END { printf "%s: %d of %d occurrences, and %d false ones; %.2f%% of the other words are missed\n", bundle, right[1],
      said[1], wrong, 100 - 100 * right[0] / said[0] }' names "$data/text" decode_$bundle/text_written
  compute-wer --print-args=false --text "ark:$data/text" ark:decode_$bundle/text_written | sed -n 1p
done
