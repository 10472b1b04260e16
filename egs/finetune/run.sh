#!/usr/bin/env bash
# Fine-tunes a pretrained model on your own recordings. docs/guides/pretrained.md is the guide.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Fine-tunes a pretrained model on audio and transcripts, and scores it.
Usage: run.sh --corpus PATH [--test PATH] [options]
PATH is a CSV or TSV file, a JSON Lines manifest, a data directory, or a folder: Common Voice, LibriSpeech, or audio
or video with .txt, .lab, .srt, .vtt, .TextGrid or .eaf files beside it.

  --test PATH       The test set (default: the corpus's own, or else a tenth of its speakers)
  --pretrained NAME A model on Hugging Face, or its folder: Whisper, wav2vec2 or HuBERT (openai/whisper-small)
  --head HEAD       whisper: its own decoder, with your capitals and punctuation; ctc: new letters on the encoder,
                    with an n-gram model (default: whisper if it knows the language)
  --language CODE   Such as nl (default: what Whisper hears)
  --freeze N        Leave the encoder's first N blocks as they are, for speed and memory (default: by the head)
  --lora RANK       Train only narrow additions to attention, such as of rank 32, for far less memory
  --lm-text FILE    More text for the n-grams of --head ctc, as prose or a sentence on each line
  --audio-column NAME, --text-column NAME, --speaker-column NAME
                    For a table or manifest that has unusual names for them
  --tiers NAMES     Those with the speech, in TextGrids and ELAN's files (default: each speaker's)
  --align-with BUNDLE
                    Cut long recordings by their .txt files or subtitles, and keep what matches
  --skip-bad true   Leave out the rows and audio that cannot be read, instead of stopping
  --dev true        Hold out a tenth of the training speakers, and score them instead of the test set
  --use-gpu WISH    optional (default), true, wait or false"
system=finetune
test='' pretrained=openai/whisper-small head='' language='' freeze='' lora=0 lm_text='' skip_bad=false use_gpu=optional
audio_column='' text_column='' speaker_column='' tiers='' align_with=''
. "$JEBENA_ROOT/egs/common/options.sh"
. "$JEBENA_ROOT/egs/common/letters.sh"
. "$JEBENA_ROOT/egs/common/own_corpus.sh"
. "$JEBENA_ROOT/egs/common/finetune.sh"
. "$recipe/conf/settings.sh"

find_inputs test align_with lm_text
[[ $head == @(|whisper|ctc) ]] || die "--head takes whisper or ctc, not '$head'"
[[ $freeze =~ ^[0-9]*$ ]] || die "--freeze takes a number of blocks, not '$freeze'"
[[ $lora =~ ^(0|[1-9][0-9]*)$ ]] || die "--lora takes a rank, not '$lora'"
[[ -z $lm_text || $head != whisper ]] || die "--lm-text is for --head ctc; Whisper's decoder has no n-grams"
add_trainer_options "${more_train_options[@]}"
scored='test' spoken=true model_folder=()
if $dev; then scored=dev; fi
if (cd "$start" && [[ -d $pretrained ]]); then
  find_inputs pretrained
  model_folder=("$pretrained")
fi

corpus_stages
run_stage 2 "the pretrained model" --in "${model_folder[@]}" --out exp/untouched/{info,bundle} \
  -- fetch_model "$pretrained" "${language%%[-_]*}"
run_stage 3 "scoring it, untouched, on held-out utterances" --in "$stamp" data/tune "${model_folder[@]}" \
  --out exp/untouched/decode_tune -- score_untouched "$pretrained" "$language"
if ! $list_stages && ((stop_stage >= 4)); then
  choose_head
  choose_settings
fi

run_stage 4 "the text to learn" --in data/{train,tune} data/local/import ${lm_text:+"$lm_text"} \
  --out data/{train,tune}_written data/local/{written,letters} --scratch exp/lm/log \
  -- prepare_text "$head" "$lm_text" "$language" "$(written_stamp)"
finetuning_stages
texts=()
[[ $head == whisper ]] || texts=("$letters")
run_stage 7 "scoring the new model on the held-out utterances" \
  --in "$stamp" "$dir/final.mdl" data/tune "${texts[@]}" --out "$dir"/{bundle,decode_tune,tune_words,tune_letters} \
  -- "score_${head:-ctc}_model"
run_stage 8 "the bundle, of the better of the two" --in exp/untouched "$dir"/{bundle,decode_tune} --out exp/bundle \
  -- hand_over_better
run_stage 9 "decoding with the bundle" --in "$stamp" exp/bundle "data/$scored" --decode "$dir/decode_$scored" \
  -- decode_with exp/bundle "$scored" "$dir/decode_$scored"
finish_recipe
