#!/usr/bin/env bash
# Your own recordings and their transcripts, in any language that is written with letters. docs/own-data.md is the guide.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores a chain model from audio and transcripts alone.
Usage: run.sh --corpus PATH [--test PATH] [options]
PATH is a CSV or TSV file, a JSON Lines manifest, a data directory, or a folder: Common Voice, LibriSpeech, or audio
with .txt or .lab files beside it.

  --test PATH       The test set (default: the corpus's own, or else a tenth of its speakers)
  --lexicon FILE    A dictionary in CMUdict's form (default: each word is pronounced as its letters)
  --lm FILE         A language model in ARPA format (default: one of the training text)
  --lm-order N      The order of that default (3)
  --text FORM       spoken: lower case and no punctuation; as-is (default: as-is with --lexicon or --lm, else spoken)
  --language CODE   Such as tr, for the lower case of the spoken form (default: what the corpus names)
  --audio-column NAME, --text-column NAME, --speaker-column NAME
                    For a table or manifest that has unusual names for them
  --skip-bad true   Leave out the rows and audio that cannot be read, instead of stopping
  --size SIZE       tiny, small, medium or large (default: by the hours of speech)
  --dev true        Hold out a tenth of the training speakers, and score them instead of the test set"
test='' lexicon='' lm='' lm_order=3 text='' language='' size='' skip_bad=false
audio_column='' text_column='' speaker_column=''
. "$JEBENA_ROOT/egs/common/options.sh"
. "$JEBENA_ROOT/egs/common/chain.sh"
. "$recipe/conf/sizes.sh"

[[ -n $corpus ]] || $list_stages || die "give your recordings with --corpus PATH; --help says what that can be"
for name in test lexicon lm; do
  [[ -n ${!name} ]] || continue
  printf -v $name %s "$(cd "$start" && absolute "${!name}")"
  [[ -e ${!name} ]] || die "--$name: ${!name} does not exist"
done
[[ -n $text ]] || if [[ -n $lexicon$lm ]]; then text=as-is; else text=spoken; fi
[[ $text == @(spoken|as-is) ]] || die "--text takes spoken or as-is, not '$text'"
[[ $size == @(|tiny|small|medium|large) ]] || die "--size takes tiny, small, medium or large, not '$size'"
# The features and the network depend on the data, so their settings are written to the work folder.
conf=data/local/conf
xconfig=$conf/network.xconfig
decode_options=(--scoring-opts "--cer true")
stamp=data/local/import/stamp

# The lists that a corpus is made of are known only by reading it, so this stage always runs. The stamp has the
# segments, and the size and time of each audio file, for the stages that read those.
import_corpus() {
  local to=$work/data/local/import import=(env -C "$start" import-data-dir --print-args=false) spoken=true set
  [[ $text == spoken ]] || spoken=false
  local options=(--audio-column="$audio_column" --text-column="$text_column" --speaker-column="$speaker_column"
    --spoken-form="$spoken" --language="$language" --skip-bad="$skip_bad")
  if [[ -n $test ]]; then
    "${import[@]}" "${options[@]}" "$corpus" "$to/train"
    "${import[@]}" "${options[@]}" "$test" "$to/test"
  else
    "${import[@]}" "${options[@]}" "$corpus" "$to/train" "$to/test"
  fi
  if $dev; then
    mv "$to/train" "$to/all"
    "${import[@]}" "$to/all" "$to/train" "$to/dev"
  fi
  for set in train "$scored"; do
    if [[ -f $to/$set/segments ]]; then cat "$to/$set/segments"; fi
    stamp-audio --print-args=false "$to/$set" 2>/dev/null
  done | cksum >$stamp
}

# check_corpus SET OPTION...
check_corpus() { check_sets --write-usable="data/train,data/$1" "${@:2}" data/local/import/{train,"$1"}; }

# summary NAME: what the check found of the training set.
summary() { awk -v name="$1" '$1 == name { print $2 }' data/train/summary; }

# make_lexicon LEXICON LM
make_lexicon() {
  local words=${1:-data/local/letters.dict}
  [[ -n $1 ]] || spell-words --print-args=false --lm="$2" data/train/text "$words"
  prepare-dict --print-args=false --unknown-phone=SPN "$words" data/local/dict
  prepare_lang.sh data/local/dict "<UNK>" data/local/lang data/lang
}

# make_grammar LM ORDER. Nothing of the scored set goes into it.
make_grammar() {
  local arpa=${1:-data/local/lm/lm.arpa}
  mkdir -p data/local/lm
  if [[ -z $1 ]]; then
    cut -d ' ' -f 2- data/train/text >data/local/lm/text.txt
    grep -v '^<UNK> ' data/local/dict/lexicon.txt >data/local/lm/vocabulary.txt
    run.pl exp/lm/log/estimate.log estimate-ngram --order="$2" --vocabulary=data/local/lm/vocabulary.txt \
      data/local/lm/text.txt "$arpa"
  fi
  format_lm.sh data/lang "$arpa" data/local/dict/lexicon.txt data/lang_test
}

# write_settings RATE
write_settings() {
  local name
  mkdir -p $conf
  for name in mfcc mfcc_hires; do { cat "$recipe/conf/$name.conf" && echo "--sample-frequency=$1"; } >$conf/$name.conf; done
  describe_network >"$xconfig"
}

# The monophones transcribe what they were trained on. Unlike the network, they are too simple to learn a wrong
# transcript by heart.
rank_transcripts() {
  local heard=exp/mono/decode_train
  mkgraph.sh data/lang_test exp/mono exp/mono/graph
  step decode.sh --beam 10 --lattice-beam 2 --scoring-opts "--min-lmwt 12 --max-lmwt 12 --word-ins-penalty 0.0" \
    exp/mono/graph data/train $heard >/dev/null
  rank-transcripts --print-args=false data/train ark:$heard/scoring_kaldi/best.txt exp/worst_transcripts.tsv
}

$list_stages || rm -f "$records/0"
run_stage 0 "importing the corpus" --source ${test:+"$test"} --out data/local/import -- import_corpus
run_stage 1 "checking the data" --in data/local/import ${lexicon:+"$lexicon"} ${lm:+"$lm"} \
  --data data/{train,"$scored"} --out data/{train,"$scored"}/{wav.scp,utt2spk,text,summary} data/local/check.txt \
  -- check_corpus "$scored" --skip-bad="$skip_bad" --lexicon="$lexicon" --lm="$lm"
spellings=()
[[ -n $lexicon ]] || spellings=(data/local/letters.dict)
run_stage 2 "the lexicon" --in data/train/text ${lexicon:+"$lexicon"} ${lm:+"$lm"} --out data/local/{dict,lang} data/lang \
  --scratch "${spellings[@]}" -- make_lexicon "$lexicon" "$lm"
run_stage 3 "the language model" --in data/train/text data/lang ${lm:+"$lm"} --out data/local/lm data/lang_test \
  --scratch exp/lm/log -- make_grammar "$lm" "$lm_order"

if $list_stages || ((stop_stage < 4)); then
  choose_sizes 1
else
  need_files data/train/summary
  choose_sizes "$(summary seconds)"
  write_output $conf write_settings "$(summary rate)"
  echo "The model is $size: at most $chain_leaves leaves, $layers layers of $dim, at $(summary rate) Hz"
fi
gmm_stages $stamp
chain_stages $stamp
run_stage 25 "finding the transcripts that fit their audio worst" --in data/train data/lang_test exp/mono \
  --out exp/mono/{graph,decode_train} exp/worst_transcripts.tsv -- rank_transcripts

if ! $list_stages && ((stop_stage >= 25)); then
  printf '\nThe training transcripts that fit their audio worst (%s):\n' "$work/exp/worst_transcripts.tsv"
  awk -F '\t' 'NR > 1 && NR <= 6 { printf "%s\n  written: %s\n  heard:   %s\n", $5, $3, $4 }
    END { if (NR == 1) print "none: the model hears each as it is written" }' exp/worst_transcripts.tsv
  echo
  sed -n 's/^ *\(warning: .*too little\)/\1/p' data/local/check.txt
fi
finish_recipe
