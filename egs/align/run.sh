#!/usr/bin/env bash
# Aligns a corpus without any model, by training one on it. docs/guides/align.md is the guide.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains speaker-adapted GMMs on a corpus, and writes a TextGrid for each recording in exp/textgrids.
Usage: run.sh --corpus PATH [options]
PATH is a CSV or TSV file, a JSON Lines manifest, a data directory, or a folder: Common Voice, LibriSpeech, or audio
or video with .txt, .lab, .srt, .vtt, .TextGrid or .eaf files beside it.

  --lexicon FILE    A dictionary, as CMUdict or the Montreal Forced Aligner has them (default: each word is
                    pronounced as its letters)
  --language CODE   Such as tr, for the lower case in which words are looked up
  --audio-column NAME, --text-column NAME, --speaker-column NAME
                    For a table or manifest that has unusual names for them
  --tiers NAMES     Those with the speech, in TextGrids and ELAN's files (default: each speaker's)
  --align-with BUNDLE
                    Cut long recordings by their .txt files or subtitles, and keep what matches
  --skip-bad true   Leave out the rows and audio that cannot be read, instead of stopping"
lexicon='' language='' skip_bad=false audio_column='' text_column='' speaker_column='' tiers='' align_with=''
start=$PWD
. stages.sh
. "$JEBENA_ROOT/egs/common/own_corpus.sh"
. "$recipe/conf/sizes.sh"
find_inputs lexicon align_with

step() { "$JEBENA_ROOT/steps/$1" --nj "$nj" --cmd "$cmd" "${@:2}"; }

import_all() {
  local to=$work/data/local/import
  import_data true --keep-test-apart=false "$corpus" "$to/train"
  import_data false --keep-test-apart=false "$corpus" "$to/written" &>/dev/null || die "the corpus could not be read a second time"
  stamp_sets "$to" train
}

# make_lexicon DICTIONARY LANGUAGE
make_lexicon() {
  if [[ -n $1 ]]; then
    prepare-dict --print-args=false --unknown-phone=SPN --group-stress=true --lower-case=true --language="$2" "$1" \
      data/local/dict data/train/text
  else
    spell-words --print-args=false data/train/text data/local/letters.dict
    prepare-dict --print-args=false --unknown-phone=SPN data/local/letters.dict data/local/dict
  fi
  prepare_lang.sh data/local/dict "<UNK>" data/local/lang data/lang
}

make_features() {
  { cat "$recipe/conf/mfcc.conf" && echo "--sample-frequency=$(summary rate)"; } >data/local/mfcc.conf
  step make_mfcc.sh --mfcc-config data/local/mfcc.conf data/train exp/features/log
  compute_cmvn_stats.sh data/train exp/features/log
}

# climb FROM TO SCRIPT OPTION...: aligns with one model, and trains the next.
climb() {
  step align_si.sh "${boost[@]}" data/train data/lang "$1" "$1_ali"
  "$JEBENA_ROOT/steps/$3" --cmd "$cmd" "${boost[@]}" "${@:4}" data/train data/lang "$1_ali" "$2"
}

# rung NUMBER TITLE FROM TO SCRIPT OPTION...
rung() { run_stage "$1" "$2" --in data/{train,lang} "$3" --out "$3_ali" --model "$4" -- climb "${@:3}"; }

# write_textgrids TIER LANGUAGE
write_textgrids() {
  ali-to-textgrids --print-args=false --written-text=data/local/import/written/text --tier-name="$1" --language="$2" \
    data/lang exp/sat_ali/final.mdl data/train 'ark:gunzip -c exp/sat_ali/ali.*.gz |' exp/textgrids |
    join - data/local/import/train/origins >exp/unaligned.txt
}

$list_stages || rm -f "$records/0"
run_stage 0 "importing the corpus" --source --out data/local/import -- import_all
run_stage 1 "checking the data" --in data/local/import --data data/train \
  --out data/train/{wav.scp,utt2spk,text,summary} data/local/check.txt \
  -- check_sets --write-usable=data/train --skip-bad="$skip_bad" data/local/import/train
run_stage 2 "the lexicon" --in data/train/text ${lexicon:+"$lexicon"} --out data/local/{dict,lang} data/lang \
  --scratch data/local/letters.dict -- make_lexicon "$lexicon" "$language"
run_stage 3 "MFCCs and their statistics" --in "$stamp" "$recipe/conf/mfcc.conf" data/train/{wav.scp,utt2spk,summary} \
  --out data/train/{feats.scp,cmvn.scp,data} --shared exp/features/log \
  --scratch data/local/mfcc.conf data/train/{utt2dur,utt2num_frames,feature_settings} -- make_features
if $list_stages || ((stop_stage < 4)); then choose_sizes 1; else choose_sizes "$(summary seconds)"; fi
run_stage 4 "monophone GMMs" --in data/{train,lang} --model exp/mono \
  -- step train_mono.sh --find-pauses true "${boost[@]}" --totgauss "$mono_gaussians" "${mono_passes[@]}" data/train data/lang exp/mono
rung 5 "triphone GMMs, with LDA+MLLT" exp/mono exp/lda train_lda_mllt.sh "${passes[@]}" "$leaves" "$gaussians"
rung 6 "speaker-adapted GMMs" exp/lda exp/sat train_sat.sh "${passes[@]}" "$leaves" "$gaussians"
run_stage 7 "the alignments" --in data/{train,lang} exp/sat --out exp/sat_ali \
  -- step align_fmllr.sh --retry-beam 200 "${boost[@]}" data/train data/lang exp/sat exp/sat_ali
tier=${lexicon:+phones}
run_stage 8 "the TextGrids" --in "$stamp" data/local/import/written data/{train,lang} exp/sat_ali --out exp/{textgrids,unaligned.txt} \
  -- write_textgrids "${tier:-letters}" "$language"

finish_recipe
if ! $list_stages && ((stop_stage >= 8)); then
  echo "The TextGrids: $work/exp/textgrids"
  [[ ! -s exp/unaligned.txt ]] ||
    echo "warning: $(wc -l <exp/unaligned.txt) utterances do not fit their text, and are left out: $work/exp/unaligned.txt"
fi
