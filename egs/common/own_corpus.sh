# Stages 0 and 1 of the recipes for a user's own corpus: from its files to data/train, data/tune and the scored set.
# A recipe sets $test, $language, $spoken, $skip_bad, $lexicon, $lm, $align_with, $tiers and the names of the columns.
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

# import_data SPOKEN ARGUMENT...: import-data-dir, with the recipe's options.
import_data() {
  env -C "$start" import-data-dir --print-args=false --audio-column="$audio_column" --text-column="$text_column" \
    --speaker-column="$speaker_column" --tiers="$tiers" --spoken-form="$1" --language="$language" --skip-bad="$skip_bad" \
    --align-with="$align_with" --cut-cache="$work/exp/cuts" "${@:2}"
}

# stamp_sets FOLDER SET...: the segments, and the size and time of each audio file, for the stages that read those.
stamp_sets() {
  local set
  for set in "${@:2}"; do
    if [[ -f $1/$set/segments ]]; then cat "$1/$set/segments"; fi
    stamp-audio --print-args=false "$1/$set" 2>/dev/null
  done | cksum >"$1/stamp"
}

# import_corpus [FOLDER SPOKEN]
# The lists that a corpus is made of are known only by reading it, so this stage always runs.
import_corpus() {
  local to=$work/${1:-data/local/import} import=(import_data "${2:-$spoken}")
  if [[ -n $test ]]; then
    "${import[@]}" "$corpus" "$to/train"
    "${import[@]}" "$test" "$to/test"
  else
    "${import[@]}" "$corpus" "$to/train" "$to/test"
  fi
  if $dev; then
    mv "$to/train" "$to/all"
    import-data-dir --print-args=false "$to/all" "$to/train" "$to/dev"
  fi
  stamp_sets "$to" train "$scored"
}

# check_corpus SET OPTION...
check_corpus() {
  check_sets --write-usable="data/train,data/$1" "${@:2}" data/local/import/{train,"$1"}
  hold-out-data --print-args=false data/train data/local/rest data/tune
  mv data/local/rest/* data/train
}

# drop_held_out FILE: takes what data/tune says out of more text for a language model, since weights that were chosen
# with it there would trust that model far too much. Sentences may be cut elsewhere than utterances, so one goes if
# it shares five words in a row with an utterance, or all that it has.
drop_held_out() {
  awk 'function span(first, count,   text) { while (count-- > 0) text = text " " $(first++); return text }
    FILENAME == ARGV[1] { for (i = 2; i <= NF; i++) for (n = 1; n <= 5 && i + n - 1 <= NF; n++) held[span(i, n)]; next }
    { n = NF < 5 ? NF : 5; for (i = 1; i + n - 1 <= NF; i++) if (span(i, n) in held) next } 1
  ' data/tune/text "$1" | replace "$1"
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
