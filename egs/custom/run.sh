#!/usr/bin/env bash
# Your own recordings and their transcripts, in any language that is written with letters. docs/guides/train.md is the guide.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores a chain model from audio and transcripts alone.
Usage: run.sh --corpus PATH [--test PATH] [options]
PATH is a CSV or TSV file, a JSON Lines manifest, a data directory, or a folder: Common Voice, LibriSpeech, or audio
or video with .txt, .lab, .srt, .vtt, .TextGrid or .eaf files beside it.

  --test PATH       The test set (default: the corpus's own, or else a tenth of its speakers)
  --lexicon FILE    A dictionary in CMUdict's form (default: each word is pronounced as its letters)
  --lm FILE         A language model in ARPA format (default: one of the training text)
  --lm-order N      The order of that default (3)
  --lm-text FILE    More text for that default, as prose or a sentence on each line
  --units UNITS     words; or pieces, which can write words that no text has (default: the better on held-out data)
  --text FORM       spoken: lower case and no punctuation; as-is (default: as-is with --lexicon or --lm, else spoken)
  --language CODE   Such as tr, for the lower case of the spoken form (default: what the corpus names)
  --audio-column NAME, --text-column NAME, --speaker-column NAME
                    For a table or manifest that has unusual names for them
  --tiers NAMES     Those with the speech, in TextGrids and ELAN's files (default: each speaker's)
  --align-with BUNDLE
                    Cut long recordings by their .txt files or subtitles, and keep what matches
  --skip-bad true   Leave out the rows and audio that cannot be read, instead of stopping
  --rooms SHARE     Give this share of the training clips simulated echoes, and as many noise; try 0.3 if the
                    model will hear worse rooms than its recordings have (0)
  --spec-augment true
                    Mask bands and moments of the features in training
  --size SIZE       tiny, small, medium or large (default: by the hours of speech)
  --from DIR        Go on from the model of an earlier run, in that work folder; some minutes of speech will do
  --dev true        Hold out a tenth of the training speakers, and score them instead of the test set"
test='' lexicon='' lm='' lm_order=3 lm_text='' units='' text='' language='' size='' skip_bad=false
rooms=0.0 spec_augment=false from=''
audio_column='' text_column='' speaker_column='' tiers='' align_with=''
. "$JEBENA_ROOT/egs/common/options.sh"
. "$JEBENA_ROOT/egs/common/chain.sh"
. "$JEBENA_ROOT/egs/common/own_corpus.sh"
. "$JEBENA_ROOT/egs/common/own_language.sh"
. "$JEBENA_ROOT/egs/common/own_models.sh"
. "$JEBENA_ROOT/egs/common/going_on.sh"
. "$recipe/conf/sizes.sh"

find_inputs test align_with lexicon lm lm_text from
[[ -z $from ]] || find_earlier_run
[[ -n $text ]] || if [[ -n $lexicon$lm ]]; then text=as-is; else text=spoken; fi
[[ $text == @(spoken|as-is) ]] || die "--text takes spoken or as-is, not '$text'"
[[ $size == @(|tiny|small|medium|large) ]] || die "--size takes tiny, small, medium or large, not '$size'"
[[ -z $lm || -z $lm_text ]] || die "--lm-text is mixed with the recipe's own language model, so it cannot go with --lm"
case $units:${lexicon:+given}${lm:+given} in
  :) unit_kinds=(words pieces) ;;
  words:* | :*) unit_kinds=(words) ;;
  pieces:) unit_kinds=(pieces) ;;
  pieces:*) die "--units pieces cannot go with --lexicon or --lm, which are of words" ;;
  *) die "--units takes words or pieces, not '$units'" ;;
esac
[[ $rooms =~ ^(0|0?\.[0-9]+|1(\.0*)?)$ ]] || die "--rooms takes a share from 0 to 1, not '$rooms'"
spoken=true
[[ $text == spoken ]] || spoken=false
# What cannot be spelled in --lm-text is counted as <UNK>, which must not be recognised.
graph_options=(${lm_text:+--remove-oov})
# The features and the network depend on the data, so their settings are written to the work folder.
conf=data/local/conf
xconfig=$conf/network.xconfig

# write_settings RATE
write_settings() {
  local name
  mkdir -p $conf
  for name in mfcc mfcc_hires; do { cat "$recipe/conf/$name.conf" && echo "--sample-frequency=$1"; } >$conf/$name.conf; done
  describe_network "$spec_augment" >"$xconfig"
}

# The monophones transcribe what they were trained on. Unlike the network, they are too simple to learn a wrong
# transcript by heart.
rank_transcripts() {
  local set heard=exp/mono/decode_train
  mkgraph.sh "${graph_options[@]}" data/lang_test exp/mono exp/mono/graph
  for set in train tune; do
    step decode.sh --beam 10 --lattice-beam 2 --max-active 2000 --model exp/mono/final.mdl --skip-scoring true \
      exp/mono/graph data/$set $heard/$set >/dev/null
  done
  cat data/{train,tune}/text >$heard/text
  cp data/train/origins $heard
  gunzip -c $heard/{train,tune}/lat.*.gz | lattice-best-path --print-args=false --lm-scale=12 ark:- ark,t:- 2>/dev/null |
    int2sym.pl -f 2- data/lang/words.txt | rank-transcripts --print-args=false $heard ark:- exp/worst_transcripts.tsv
}

corpus_stages
spellings=() langs=(data/lang)
[[ -n $lexicon ]] || spellings=(data/local/letters{,_pieces}.dict)
[[ ${unit_kinds[*]} != *pieces* ]] || langs+=(data/lang_pieces)
lexicon_inputs=(data/{train,tune}/text ${lexicon:+"$lexicon"} ${lm:+"$lm"} ${lm_text:+"$lm_text"})
lexicon_work=(make_lexicons "$lexicon" "$lm" "$lm_text" "$spoken" "$language" "${unit_kinds[@]}")
if [[ -n $from ]]; then
  lexicon_inputs+=("$from"/{data/local/dict,"$texts"}) spellings+=(data/local/dict_new)
  lexicon_work=(extend_lexicon "$from" "${lexicon_work[@]:1:5}")
fi
run_stage 2 "the lexicon" --in "${lexicon_inputs[@]}" \
  --out $texts data/local/{dict,lang}{,_pieces} data/lang{,_pieces} --scratch "${spellings[@]}" -- "${lexicon_work[@]}"
run_stage 3 "the language model" --in $texts "${langs[@]}" ${lm:+"$lm"} --out data/local/lm data/lang{,_pieces}_{tune,test} \
  --scratch exp/lm/log -- make_grammars "$lm" "$lm_order" "$lexicon" "${unit_kinds[@]}"

if $list_stages || ((stop_stage < 4)); then
  choose_sizes 1
  rate=16000
elif [[ -n $from ]]; then
  choose_sizes "$(summary seconds)"
  write_output $conf copy_settings
  rate=$(sed -n 's/^--sample-frequency=//p' $conf/mfcc.conf)
else
  need_files data/train/summary
  choose_sizes "$(summary seconds)"
  rate=$(summary rate)
  write_output $conf write_settings "$rate"
  echo "The model is $size: at most $chain_leaves leaves, $layers layers of $dim, at $rate Hz"
fi
if [[ -n $from ]]; then
  going_on_stages $stamp "$rate"
  finish_recipe
  exit 0
fi
own_gmm_stages $stamp
own_chain_stages $stamp "$rate" "${unit_kinds[@]}"
run_stage 25 "finding the transcripts that fit their audio worst" --in data/{train,tune,lang_test} exp/mono \
  --out exp/mono/{graph,decode_train} exp/worst_transcripts.tsv -- rank_transcripts

if ! $list_stages && ((stop_stage >= 25)); then
  printf '\nThe training transcripts that fit their audio worst (%s):\n' "$work/exp/worst_transcripts.tsv"
  awk -F '\t' 'NR > 1 && NR <= 6 { printf "%s\n  written: %s\n  heard:   %s\n", $5, $3, $4 }
    END { if (NR == 1) print "none: the model hears each as it is written" }' exp/worst_transcripts.tsv
  echo
  sed -n 's/^ *\(warning: .*too little\)/\1/p' data/local/check.txt
fi
finish_recipe
