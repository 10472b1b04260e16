# Stages 0 and 1 of the recipes for a user's own corpus: from its files to data/train, data/tune and the scored set.
# A recipe sets $test, $language, $spoken, $skip_bad, $lexicon, $lm and the names of the columns.
# shellcheck shell=bash disable=SC2034,SC2154

stamp=data/local/import/stamp

# find_inputs NAME...: makes the paths in those variables absolute, and dies if one is missing.
find_inputs() {
  local name
  [[ -n $corpus ]] || $list_stages || die "give your recordings with --corpus PATH; --help says what that can be"
  for name; do
    [[ -n ${!name} ]] || continue
    printf -v "$name" %s "$(cd "$start" && absolute "${!name}")"
    [[ -e ${!name} ]] || die "--${name/_/-}: ${!name} does not exist"
  done
}

# import_corpus [FOLDER SPOKEN]
# The lists that a corpus is made of are known only by reading it, so this stage always runs. The stamp has the
# segments, and the size and time of each audio file, for the stages that read those.
import_corpus() {
  local to=$work/${1:-data/local/import} import=(env -C "$start" import-data-dir --print-args=false) set
  local options=(--audio-column="$audio_column" --text-column="$text_column" --speaker-column="$speaker_column"
    --spoken-form="${2:-$spoken}" --language="$language" --skip-bad="$skip_bad")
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
  done | cksum >"$to/stamp"
}

# check_corpus SET OPTION...
check_corpus() {
  check_sets --write-usable="data/train,data/$1" "${@:2}" data/local/import/{train,"$1"}
  hold-out-data --print-args=false data/train data/local/rest data/tune
  mv data/local/rest/* data/train
}

# summary NAME: what the check found of the training set.
summary() { awk -v name="$1" '$1 == name { print $2 }' data/train/summary; }

corpus_stages() {
  $list_stages || rm -f "$records/0"
  run_stage 0 "importing the corpus" --source ${test:+"$test"} --out data/local/import -- import_corpus
  run_stage 1 "checking the data" --in data/local/import ${lexicon:+"$lexicon"} ${lm:+"$lm"} \
    --data data/{train,tune,"$scored"} --scratch data/local/rest \
    --out data/{train,"$scored"}/{wav.scp,utt2spk,text,summary} data/tune/{wav.scp,utt2spk,text} data/local/check.txt \
    -- check_corpus "$scored" --skip-bad="$skip_bad" --lexicon="$lexicon" --lm="$lm"
}
