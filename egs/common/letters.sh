# What the letter-based recipes share: from data directories to a trained, exported and scored model. A recipe
# sources this after utils/stages.sh, sets $system and what it needs of the variables below, has stages 1 and 2 of
# its own, and calls letter_stages.
# shellcheck shell=bash disable=SC2154

train_set=     # A folder of data/. With none, $model is scored as it is.
dev_sets=()    # They choose the best model. The first also tunes the search, if $tune is true.
scored_sets=()
model=
dir=           # Of the training. If it is the default, exp/$system, a training that cannot go on is moved aside.
init_options=() init_inputs=() # For letter-init, and the files that those options name.
data_options=()                # For letter-check-data and the trainer.
feature_cache=
train_options=()
around_training='command' # It gets the command that trains, once the folder is ready.
lm='' lexicon='' search_options=() tune=false
always_greedy=false # Also decode without the LM.
export_file=
dry_run=${dry_run:-false}

declare -A sources_of=()
set_names=()

# add_set NAME FOLDER SOURCE[,SOURCE...]: a set to import, whose relative sources start from the folder. Leaves its
# name, which has a number if that was taken, in $set_name.
add_set() {
  local part sources='' number=1 rest=$3
  while [[ -n $rest ]]; do
    # A comma divides the sources unless it is part of a name that exists.
    part=$rest
    while [[ $part == *,* ]] && ! (cd "$2" && [[ -e $part ]]) 2>/dev/null; do part=${part%,*}; done
    rest=${rest:${#part}+1}
    read -r part <<<"$part"
    [[ $part == /* ]] || part=$2/$part
    $list_stages || [[ -e $part ]] || die "$part does not exist"
    sources+=${sources:+$'\n'}$part
  done
  set_name=${1//[^A-Za-z0-9_.-]/_}
  while [[ ${sources_of[$set_name]:-$sources} != "$sources" ]]; do set_name=${1//[^A-Za-z0-9_.-]/_}_$((++number)); done
  [[ -v sources_of[$set_name] ]] || set_names+=("$set_name")
  sources_of[$set_name]=$sources
}

# import_sets FOLDER FORMAT [NAME SOURCES]...: audio that is not beside its list is looked for from the folder.
import_sets() {
  local start=$1 format=$2 sets=()
  shift 2
  while (($# > 0)); do
    env -C "$start" import-data-dir --print-args=false --format="$format" "$2" "$work/data/$1"
    sets+=("data/$1")
    shift 2
  done
  # This only reports. What is left out is for stage 4 to decide, which knows the alphabet and the network's stride.
  [[ ${sets[0]:-} != data/train ]] || check_sets --headers-only --skip-bad "${sets[@]}" | sed 's/^left out: /problem: /'
}

# import_stage FOLDER FORMAT: stage 1, for the sets of add_set.
import_stage() {
  local name file pairs=() inputs=() lists=()
  for name in "${set_names[@]}"; do
    pairs+=("$name" "${sources_of[$name]//$'\n'/,}")
    mapfile -t -O ${#inputs[@]} inputs <<<"${sources_of[$name]}"
    for file in wav.scp images.scp segments utt2spk text; do lists+=("data/$name/$file"); done
  done
  run_stage 1 "data directories" --in "${inputs[@]}" --data "${set_names[@]/#/data/}" --out "${lists[@]}" \
    --scratch data/local/check.txt -- import_sets "$1" "$2" "${pairs[@]}"
}

# stage_if CONDITION NUMBER TITLE ...: run_stage, for a stage that only some runs have.
stage_if() { if [[ $1 && $1 != false ]] || { $list_stages && ! $list_paths; }; then run_stage "${@:2}"; fi; }

# audio_stamp SET...: changes when an audio file or an image does. Reading them all would take too long, and the trainer does.
audio_stamp() { $list_stages || stamp-audio --print-args=false "${@/#/data/}" 2>/dev/null | cksum; }

# plainly PROGRAM ARGUMENT...: runs it with its log on the console, in plain lines.
plainly() {
  { "$1" --print-args=false "${@:2}" 2>&1 >&3 |
    sed -u -e 's/^LOG ([^)]*) //' -e 's/^WARNING ([^)]*) /warning: /' -e 's/^ERROR ([^)]*) /error: /' >&2; } 3>&1
}

# derive_alphabet FILE SET...
derive_alphabet() {
  local IFS=, sets=("${@:2}")
  mkdir -p "$(dirname "$1")"
  plainly letter-alphabet "${sets[*]/#/data/}" "$1"
}

# make_model FILE OPTION...
make_model() {
  mkdir -p "$(dirname "$1")"
  plainly letter-init "${@:2}" "$1"
}

# check_data STAMP MODEL LM LEXICON ARGUMENT...: so that no mistake waits for the end of the training.
check_data() {
  plainly letter-check-data --skipped-list="${2%/*}/skipped.tsv" "${@:5}"
  check_words "$2" "$3" "$4" "$train_set"
}

# check_words MODEL LM LEXICON SET: decoding an utterance of no frames loads the language model.
check_words() {
  [[ -n $2$3 ]] || return 0
  plainly letter-decode --lm="$2" --lexicon="$3" --check-text="data/$4/text" "${search_options[@]}" "$1" ark:- ark:/dev/null \
    <<<'none [ ]' 2>&1 | sed '/^\(The weights are\|Done\) /d' >&2
}

# train_model STAMP DIR BASIS ARGUMENT...: BASIS stands for what a training cannot go on without.
train_model() {
  local aside number=1
  if [[ $2 == exp/* && -f $2/.basis && $(<"$2/.basis") != "$3" ]]; then
    while aside=exp/replaced/${2##*/}.$number && [[ -e $aside ]]; do number=$((number + 1)); done
    mkdir -p exp/replaced
    mv "$2" "$aside"
    echo "The data or the initial model has changed, so the training starts again. The earlier one is now in $aside"
  fi
  mkdir -p "$2"
  [[ $2 != exp/* ]] || echo "$3" | replace "$2/.basis"
  $around_training "$JEBENA_ROOT/steps/letters/train.sh" --cmd "$cmd" "${@:4}" "$2"
}

# export_model MODEL FILE
export_model() {
  mkdir -p "$(dirname "$2")"
  replace "$2" <"$1"
}

# search STAMP SCRIPT ARGUMENT...: one of steps/letters, with the recipe's jobs.
search() { "$JEBENA_ROOT/steps/letters/$2" --nj "$nj" --cmd "$cmd" "${@:3}"; }

# decode_sets STAMP MODEL PREFIX "SET..." OPTION...
decode_sets() {
  local set
  for set in $4; do search "$1" decode.sh "${@:5}" "$2" "data/$set" "$3$set"; done
}

training_stages() {
  local initial=exp/${system}_init/0.mdl file set sets=() text=() dev_list stamp
  dir=${dir:-exp/$system}
  for file in "${init_inputs[@]}"; do
    [[ $file != "$(absolute "$dir")"/*.mdl ]] || die "the new training would replace its source, $file; name another folder for it"
  done
  # The jobs of every round would otherwise decode all the audio, only to learn its lengths.
  [[ -n $feature_cache || " ${train_options[*]} " != *--num[-_]jobs=@([2-9]|[1-9][0-9])* ]] || feature_cache=exp/feature_cache
  data_options+=(--feature-cache="$feature_cache")
  for set in $train_set "${dev_sets[@]}" "${scored_sets[@]}"; do
    [[ " ${sets[*]} " == *" $set "* ]] || sets+=("$set")
  done
  stage_if "$train_set" 3 "the initial model" --in "${init_inputs[@]}" --out "$initial" \
    -- make_model "$initial" --seed="$seed" "${init_options[@]}"
  stage_if "$train_set" 4 "checking the data" --in "$initial" "${sets[@]/#/data/}" ${lm:+"$lm"} ${lexicon:+"$lexicon"} \
    --out "${initial%/*}/skipped.tsv" \
    -- check_data "$(audio_stamp "${sets[@]}")" "$initial" "$lm" "$lexicon" "${data_options[@]}" "$initial" "${sets[@]/#/data/}"
  [[ -n $train_set ]] || $list_stages || return 0

  for set in $train_set "${dev_sets[@]}"; do text+=("data/$set/text"); done
  dev_list=$(IFS=, && echo "${dev_sets[*]/#/data/}")
  local arguments=(--seed="$seed" "${data_options[@]}" "${train_options[@]}" "$initial" "data/$train_set" "$dev_list")
  if $dry_run && ! $list_stages; then
    ((stop_stage < 5)) || "$JEBENA_ROOT/steps/letters/train.sh" --cmd "$cmd" --dry-run=true "${arguments[@]}" "$dir"
    exit 0
  fi
  # The model is no output of the stage, since a redo must not remove it: the trainer goes on from where it is.
  model=$dir/final.mdl
  $list_stages || [[ $(stat -c '%s %.9Y' "$model" 2>&1) == "$(cat "$records/model" 2>/dev/null)" ]] || rm -f "$records/5"
  stamp=$(audio_stamp "$train_set" "${dev_sets[@]}")
  run_stage 5 "training" --in "$initial" "${text[@]}" \
    -- train_model "$stamp" "$dir" "$(fingerprint "$initial" "${text[@]}")" "${arguments[@]}"
  if ! $list_stages && [[ -f $model ]]; then stat -c '%s %.9Y' "$model" >"$records/model"; fi
}

decoding_stages() {
  local out=exp/$system beam=${lm:-$lexicon} greedy=$always_greedy stamp options=("${search_options[@]}")
  local inputs=("$model" ${lm:+"$lm"} ${lexicon:+"$lexicon"})
  options+=(--lm="$lm" --lexicon="$lexicon")
  [[ -n $beam ]] || greedy=true tune=false
  ((${#scored_sets[@]} > 0)) || greedy=false beam=
  stamp=$(audio_stamp "${scored_sets[@]}" "${dev_sets[@]:0:1}")
  if [[ -z $train_set && -n $beam ]] && ! $list_stages && ((stop_stage >= 7)); then
    check_words "$model" "$lm" "$lexicon" "${scored_sets[0]}"
  fi
  stage_if "$greedy" 7 "greedy decoding" --in "$model" "${scored_sets[@]/#/data/}" \
    --decode "${scored_sets[@]/#/$out/decode_greedy_}" -- decode_sets "$stamp" "$model" "$out/decode_greedy_" "${scored_sets[*]}"
  stage_if "$tune" 8 "tuning the search on held-out data" --in "${inputs[@]}" "data/${dev_sets[0]:-}" --out "$out/tune" \
    -- search "$stamp" tune.sh "${options[@]}" "$model" "data/${dev_sets[0]:-}" "$out/tune"
  if $tune; then
    # Weights that are named would override the tuned ones.
    mapfile -t options < <(printf '%s\n' "${options[@]}" | grep -v '^--\(lm-weight\|word-score\)=')
    options+=(--weights-from="$out/tune") inputs+=("$out/tune/weights.conf")
  fi
  stage_if "$beam" 9 "beam search" --in "${inputs[@]}" "${scored_sets[@]/#/data/}" \
    --decode "${scored_sets[@]/#/$out/decode_}" -- decode_sets "$stamp" "$model" "$out/decode_" "${scored_sets[*]}" "${options[@]}"
}

say_how_to_use() {
  local file=${export_file:-$model} word command
  [[ -f $file ]] || return 0
  file=$(absolute "$file")
  local options=()
  if [[ -n $lm$lexicon ]]; then
    options=(${lm:+"--lm=$(absolute "$lm")"} ${lexicon:+"--lexicon=$(absolute "$lexicon")"})
    for word in "${search_options[@]}"; do
      if ! $tune || [[ ! $word =~ ^--(lm-weight|word-score)= ]]; then options+=("$word"); fi
    done
    if $tune; then options+=("--config=$work/exp/$system/tune/weights.conf"); fi
  fi
  command='jebena export'
  if ((${#decodes[@]} > 0)); then command+=" --decode $(q "$work/${decodes[-1]}")"; fi
  printf '\nFor a bundle that needs no options: %s %s model\n' "$command" "$(q "$file")"
  command=$(q "$JEBENA_BIN/letter-transcribe")
  for word in "${options[@]}" "$file"; do command+=" $(q "$word")"; done
  local what=(recording AUDIO)
  if [[ -f data/$train_set/images.scp ]]; then what=(line IMAGE); fi
  printf 'The model, with its alphabet and feature settings, is %s\nTo transcribe a %s:\n  %s %s\n' \
    "$file" "${what[0]}" "$command" "${what[1]}"
}

# Stages 3 to 9, and the recipe's last lines.
letter_stages() {
  training_stages
  if [[ -n $export_file && $(absolute "$export_file") == "$(absolute "$model")" ]]; then export_file=; fi
  stage_if "$export_file" 6 "exporting the model" --in "$model" --out "$export_file" -- export_model "$model" "$export_file"
  decoding_stages
  finish_recipe
  $list_stages || ((stop_stage < 9)) || say_how_to_use
}

# check_trainer_options OPTION...: a misspelt one should not wait for stage 5.
check_trainer_options() { "$JEBENA_ROOT/steps/letters/train.sh" "$@" --help >/dev/null; }

# add_trainer_options [--trainer.NAME VALUE]...: those that options.sh has set aside.
add_trainer_options() {
  while (($# > 0)); do
    [[ $1 == --trainer.* ]] || die "$1 is an option of the chain system"
    # A second --augment would add to the first.
    if [[ $1 == --trainer.augment ]]; then data_options=("${data_options[@]/#--augment=*/--augment=}"); fi
    train_options+=("--${1#--trainer.}=$2")
    shift 2
  done
  check_trainer_options "${train_options[@]}"
}

# add_augmentations FOLDER SPECS: with the relative sources of overlays starting from the folder.
add_augmentations() {
  local rest=$2 pattern='^(.*[[,] *source=)([^],/][^],]*)(.*)$' tail=''
  while [[ $rest =~ $pattern ]]; do
    tail=$1/${BASH_REMATCH[2]}${BASH_REMATCH[3]}$tail rest=${BASH_REMATCH[1]}
  done
  data_options+=("--augment=$rest$tail")
}
