# The stages of egs/finetune. The untouched model is in exp/untouched, and the new one in exp/finetune.
# shellcheck shell=bash disable=SC2154

dir=exp/finetune
letters=data/local/letters
settings=() augmentations='' mask_share=0

# fact NAME: what pretrained-info said of the model.
fact() { awk -v name="$1" '$1 == name { print $2 }' exp/untouched/info; }

# rate_in FOLDER wer|cer: the percentage of a decoding.
rate_in() { awk '{ print $2 }' "$1/scoring_kaldi/best_$2"; }
is_below() { awk -v a="$1" -v b="$2" 'BEGIN { exit !(a < b) }'; }

# decode_with BUNDLE SET DIR
decode_with() {
  "$JEBENA_ROOT/steps/decode_bundle.sh" --nj "$nj" --cmd "$cmd" --language "$language" "${decode_device[@]}" "$1" "data/$2" "$3"
}

# fetch_model NAME LANGUAGE
fetch_model() {
  local listed=''
  mkdir -p exp/untouched
  plainly pretrained-info --language="${2,,}" "$1" | replace exp/untouched/info
  echo "$1 is $(fact type), with $(fact blocks) blocks of $(fact dim)"
  if [[ $(fact lists-language) == true ]]; then listed=${2,,}; fi
  if [[ $(fact transcribes) == true ]]; then plainly jebena-import --language="$listed" "$1" exp/untouched/bundle; fi
}

# score_untouched NAME LANGUAGE: with those, another model is another stage.
score_untouched() {
  [[ -d exp/untouched/bundle ]] || { echo "It cannot transcribe this language as it is" && return; }
  decode_with exp/untouched/bundle tune exp/untouched/decode_tune
}

# Sets $head, and for Whisper's decoder $heard, the language. Given none, Whisper counts as knowing what it heard most
# often if it then had most of the letters right.
choose_head() {
  local untouched=exp/untouched/decode_tune knows
  if [[ $(fact type) != whisper ]]; then
    [[ $head != whisper ]] || die "--head whisper needs a Whisper model, and $pretrained is $(fact type)"
    head=ctc
    echo "The head is a new one of letters, for CTC" && return
  fi
  need_files $untouched/{languages,scoring_kaldi/best_cer}
  heard=$(awk 'NF > 1 && ++count[$2] > count[best] { best = $2 } END { print best }' $untouched/languages)
  knows=$(fact lists-language)
  if [[ -z $language ]] && is_below "$(rate_in $untouched cer)" 50; then knows=true; fi
  if [[ -z $head ]]; then
    if $knows && [[ -z $lm_text ]]; then head=whisper; else head=ctc; fi
  fi
  if [[ $head == whisper ]]; then
    echo "The head is Whisper's own decoder${heard:+, for the language $heard}"
  else
    echo "The head is a new one of letters, for CTC"
  fi
}

# import_written FOLDER: the corpus with its capitals and punctuation.
import_written() { import_corpus "$1" false >/dev/null 2>&1 || die "the corpus could not be read a second time"; }

# Changes when those do, which the spoken form would not show.
written_stamp() {
  [[ $head == whisper ]] && ! $list_stages && ((stop_stage >= 4)) || return 0
  local folder
  folder=$(mktemp -d exp/.stages/written.XXXXXX)
  import_written "$folder"
  cksum <"$folder/train/text"
  rm -r "$folder"
}

# make_ngrams NAME OPTION...: NAME_tune.arpa has not seen data/tune, and NAME.arpa has.
make_ngrams() {
  local lm=$letters/$1 set weight=(--tune-on="$letters/tune" --write-weight="$letters/$1.weight")
  run.pl "exp/lm/log/$1_tune.log" estimate-ngram "${@:2}" $letters/train "${lm}_tune.arpa"
  run.pl "exp/lm/log/$1.log" estimate-ngram "${@:2}" $letters/all "$lm.arpa"
  [[ -s $letters/more ]] || return 0
  run.pl "exp/lm/log/$1_more.log" estimate-ngram "${@:2}" $letters/more "${lm}_more.arpa"
  # Letters depend less on the subject than words do.
  [[ $1 == words ]] || weight=(--weight=0.5)
  for set in _tune ''; do
    run.pl "exp/lm/log/$1_mix$set.log" interpolate-ngram "${weight[@]}" "$lm"{"$set",_more}.arpa - \| \
      prune-arpa --threshold=3e-8 - "$lm$set.arpa"
    [[ $1 != words ]] || weight=(--weight="$(<"$lm.weight")")
  done
}

# prepare_text HEAD LM_TEXT LANGUAGE STAMP
prepare_text() {
  local set
  if [[ $1 == whisper ]]; then
    import_written data/local/written
    for set in train tune; do
      copy_data_dir.sh --audio-only true data/$set data/${set}_written
      awk 'NR == FNR { kept[$1]; next } $1 in kept' data/$set/text data/local/written/train/text | replace data/${set}_written/text
    done
    return
  fi
  derive_alphabet $letters/alphabet.txt train tune
  for set in train tune; do cut -s -d ' ' -f 2- data/$set/text >$letters/$set; done
  cat $letters/{train,tune} >$letters/all
  if [[ -n $2 ]]; then
    plainly split-sentences --spoken-form=true --language="$3" "$2" $letters/more
    drop_held_out $letters/more
  fi
  make_ngrams words --order=3
  make_ngrams letters --order=6 --characters=true
}

# Stages 5 and 6.
finetuning_stages() {
  local initial=${dir}_init/0.mdl sets=(data/{train,tune}) inputs=("${model_folder[@]}")
  local init=(--pretrained="$pretrained" --head="$head" --seed="$seed" ${freeze:+--freeze="$freeze"})
  ((lora == 0)) || init+=(--lora="$lora" --head-rate-factor=2)
  if [[ $head == whisper ]]; then
    sets=("${sets[@]/%/_written}") init+=(--language="$heard")
  else
    inputs+=("$letters/alphabet.txt") init+=(--alphabet="$letters/alphabet.txt" --mask-share="$mask_share")
  fi
  run_stage 5 "the initial model" --in "${inputs[@]}" --out "$initial" -- make_model "$initial" "${init[@]}"

  [[ " ${train_options[*]} " != *" --augment="* ]] || augmentations=''
  local arguments=(--seed="$seed" --use-gpu="$use_gpu" --augment="$augmentations" "${settings[@]}" "${train_options[@]}")
  [[ -z $max_memory ]] || arguments+=(--max-memory="$max_memory")
  arguments+=("$initial" "${sets[@]}")
  if $dry_run && ! $list_stages; then
    ((stop_stage < 6)) || "$JEBENA_ROOT/steps/letters/train.sh" --cmd "$cmd" --dry-run=true "${arguments[@]}" "$dir"
    exit 0
  fi
  $list_stages || [[ -f $dir/final.mdl ]] || rm -f "$records/6"
  run_stage 6 "training" --in "$stamp" "$initial" "${sets[@]/%//text}" \
    -- train_model '' "$dir" "$(fingerprint "$initial" "${sets[@]/%//text}")" "${arguments[@]}"
}

score_whisper_model() {
  plainly jebena-export --beam=5 $dir $dir/bundle
  decode_with $dir/bundle tune $dir/decode_tune
}

# N-grams of words know only the words of the text, and those of letters can spell any.
score_ctc_model() {
  local unit best='' least=1e9 rate
  for unit in words letters; do
    search '' tune.sh --lm $letters/${unit}_tune.arpa --beam-size 100 --max-lm-weight 2.5 --min-word-score -3 \
      --max-word-score 5 --coarse-points 2 "${decode_device[@]}" $dir/final.mdl data/tune $dir/tune_$unit
    rate=$(sed -n '1s/.*%WER \([0-9.]*\).*/\1/p' $dir/tune_$unit/trials)
    if is_below "$rate" "$least"; then best=$unit least=$rate; fi
  done
  echo "The n-grams are of $best"
  search '' decode.sh --lm $letters/${best}_tune.arpa --weights-from $dir/tune_$best "${decode_device[@]}" \
    $dir/final.mdl data/tune $dir/decode_tune
  plainly jebena-export --decode=$dir/decode_tune --lm=$letters/$best.arpa $dir $dir/bundle
}

hand_over_better() {
  local better=$dir old new
  new=$(rate_in $dir/decode_tune wer)
  if [[ -d exp/untouched/decode_tune ]]; then
    old=$(rate_in exp/untouched/decode_tune wer)
    echo "On the held-out utterances, the WER was $old untouched, and is $new after training"
    if is_below "$old" "$new"; then
      better=exp/untouched
      echo "warning: training did not help, so exp/bundle is the untouched model; the new one is $dir/bundle"
    fi
  fi
  cp -r --reflink=auto $better/bundle exp/bundle
}
