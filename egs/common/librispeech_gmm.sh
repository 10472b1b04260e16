# Stages 4 to 10 of the LibriSpeech recipes: the GMM ladder, whose rungs each run.sh lists. They end with data/lang,
# data/lang_test and a speaker-adapted model in $gmm.
# shellcheck shell=bash disable=SC2154,SC2034

# The set that the last GMMs and the network learn from.
speech=train
gmm_options=()
if [[ -n $gmm_passes ]]; then
  gmm_options=(--num-iters $((gmm_passes + 1)) --max-iter-inc $((gmm_passes - 1)))
fi

# frames_of DATA
frames_of() { awk '{ sum += $2 } END { printf "%.0f", sum }' "$1/utt2num_frames"; }

# affordable COUNT FRAMES DATA: so many leaves or Gaussians, or on little speech, about one for each FRAMES frames.
affordable() {
  local most=$((100 + $(frames_of "$3") / $2))
  echo $(($1 < most ? $1 : most))
}

# train_monophones UTTERANCES PERCENT OPTION...: on the shortest utterances, which an even first alignment fits best.
train_monophones() {
  subset_data_dir.sh --shortest data/train "$(at_most "$1" "$2" train)" data/train_mono
  step train_mono.sh --boost-silence 1.25 --totgauss "$(affordable 1000 120 data/train_mono)" "${@:3}" \
    data/train_mono data/lang_nosp exp/mono
}

# monophone_stage NUMBER UTTERANCES PERCENT
monophone_stage() {
  run_stage "$1" "monophone GMMs" --in data/train data/lang_nosp --out data/train_mono --model exp/mono \
    -- train_monophones "$2" "$3" "${gmm_options[@]}"
  gmm=exp/mono gmm_data=data/train_mono gmm_lang=data/lang_nosp
}

# climb FROM TO DATA LANG SCRIPT LEAVES GAUSSIANS UTTERANCES PERCENT OPTION...: aligns with one model, trains the next.
climb() {
  local from=$1 to=$2 data=$3 lang=$4 script=$5 leaves=$6 gaussians=$7 aligner=(align_si.sh)
  # Whole chapters, so that each has enough speech for its transform.
  [[ $data == "data/$speech" ]] || subset_data_dir.sh --speakers data/train "$(at_most "$8" "$9" train)" "$data"
  leaves=$(affordable "$leaves" 750 "$data") gaussians=$(affordable "$gaussians" 120 "$data")
  if [[ $from == exp/mono ]]; then aligner+=(--boost-silence 1.25); fi
  if [[ -f $from/final.alimdl ]]; then aligner=(align_fmllr.sh); fi
  step "${aligner[@]}" "$data" "$lang" "$from" "${from}_ali"
  "$JEBENA_ROOT/steps/$script" --cmd "$cmd" "${@:10}" "$leaves" "$gaussians" "$data" "$lang" "${from}_ali" "$to"
}

# gmm_stage NUMBER TITLE NAME SCRIPT LEAVES GAUSSIANS [UTTERANCES PERCENT]: the next rung, exp/NAME. It is trained on
# so many utterances but no more than that share of them, or on all.
gmm_stage() {
  local outputs=("${gmm}_ali")
  gmm_data=data/train
  if (($# > 6)); then gmm_data+=_$3 outputs+=("$gmm_data"); fi
  run_stage "$1" "$2" --in data/train "$gmm_lang" "$gmm" --out "${outputs[@]}" --model "exp/$3" \
    -- climb "$gmm" "exp/$3" "$gmm_data" "$gmm_lang" "$4" "$5" "$6" "${7:-0}" "${8:-0}" "${gmm_options[@]}"
  gmm=exp/$3
}

# clean_and_climb FROM TO ARGUMENT...: as climb, on what the first model hears to be transcribed rightly.
clean_and_climb() {
  # After an interruption, the stage finds what it had cleaned.
  if [[ ! -f $3/cmvn.scp ]]; then
    step cleanup/clean_and_segment_data.sh data/train "$4" "$1" "${1}_cleaning" "$3"
    gmm_features "$speech"
  fi
  climb "$@"
}

# cleaning_stage NUMBER TITLE NAME SCRIPT LEAVES GAUSSIANS: as gmm_stage, on data/train_cleaned.
cleaning_stage() {
  speech=train_cleaned gmm_data=data/train_cleaned
  run_stage "$1" "$2" --in data/train "$gmm_lang" "$gmm" "$conf/mfcc.conf" --out "$gmm"_{ali,cleaning} "$gmm_data" \
    --shared exp/features/log --model "exp/$3" \
    -- clean_and_climb "$gmm" "exp/$3" "$gmm_data" "$gmm_lang" "$4" "$5" "$6" 0 0 "${gmm_options[@]}"
  gmm=exp/$3
}

# add_pronunciation_probabilities MODEL_DIR DATA: from the alignments that the model was trained on.
add_pronunciation_probabilities() {
  local counts=exp/prons
  # The counts are written beside the alignments, and the model's folder is another stage's output.
  mkdir -p $counts
  cp "$1"/{ali.*.gz,final.mdl,num_jobs,phones.txt} $counts
  get_prons.sh --cmd "$cmd" "$2" data/lang_nosp $counts
  rm $counts/{ali.*.gz,final.mdl}
  dict_dir_add_pronprobs.sh --max-normalize true data/local/dict_nosp \
    $counts/{pron_counts_nowb,sil_counts_nowb,pron_bigram_counts_nowb}.txt data/local/dict
  prepare_lang.sh data/local/dict "<UNK>" data/local/lang data/lang
}

# pronunciation_stage NUMBER
pronunciation_stage() {
  run_stage "$1" "probabilities of pronunciations and silences" --in "$gmm" data/{local/dict,lang}_nosp \
    --out exp/prons data/local/dict data/lang -- add_pronunciation_probabilities "$gmm" "$gmm_data"
  gmm_lang=data/lang
}

# decode_sat ARPA MODEL_DIR SETS OPTION...
decode_sat() {
  local set
  format_lm.sh data/lang "$1" data/local/dict/lexicon.txt data/lang_test
  mkgraph.sh data/lang_test "$2" "$2/graph"
  for set in $3; do step decode_fmllr.sh "${@:4}" "$2/graph" "data/$set" "$2/decode_$set"; done
}

gmm_decoding_stage() {
  local decoded=("${test_sets[@]/#/$gmm/decode_}")
  run_stage 10 "the language model, and decoding with the adapted GMMs" \
    --in "$lm" data/lang "${test_sets[@]/#/data/}" "$gmm" --out data/lang_test "$gmm/graph" "${decoded[@]/%/.si}" \
    --decode "${decoded[@]}" -- decode_sat "$lm" "$gmm" "${test_sets[*]}" "${decode_options[@]}"
}
