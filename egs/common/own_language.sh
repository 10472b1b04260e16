# Lexicons and language models for a user's own corpus, of words and of word pieces. Nothing of the scored set goes
# into them. Each kind of unit has three lang folders:
#   data/lang, data/lang_pieces             the lexicon
#   data/lang_tune, data/lang_pieces_tune   with a language model that has not seen data/tune
#   data/lang_test, data/lang_pieces_test   with one that has
# shellcheck shell=bash disable=SC2154

texts=data/local/text

# lang_of UNITS: the folder of its lexicon.
lang_of() { if [[ $1 == words ]]; then echo data/lang; else echo "data/lang_$1"; fi; }

# with_ids FILE...: their lines, as a data directory's text.
with_ids() { awk '{ print NR, $0 }' "$@"; }

# gather_text LM_TEXT OPTION...: the sentences of data/train, data/tune and LM_TEXT.
gather_text() {
  local set
  mkdir -p $texts/words
  for set in train tune; do cut -s -d ' ' -f 2- data/$set/text >$texts/words/$set; done
  : >$texts/words/more
  [[ -z $1 ]] || split-sentences --print-args=false "${@:2}" "$1" $texts/words/more
  drop_held_out $texts/words/more
}

cut_text() {
  local set
  mkdir -p $texts/pieces
  cat $texts/words/{train,more} | learn-pieces --print-args=false - $texts/pieces.model
  for set in train tune more; do cut-into-pieces --print-args=false $texts/{pieces.model,words/$set,pieces/$set}; done
}

# make_lexicon UNITS DICTIONARY FOLDER_ENDING OPTION...: without a dictionary, the options are for spell-words.
make_lexicon() {
  local words=${2:-data/local/letters$3.dict}
  [[ -n $2 ]] || with_ids "$texts/$1"/{train,tune} |
    spell-words --print-args=false --more-text="$texts/$1/more" "${@:4}" - "$words"
  prepare-dict --print-args=false --unknown-phone=SPN "$words" "data/local/dict$3"
  prepare_lang.sh "data/local/dict$3" "<UNK>" "data/local/lang$3" "data/lang$3"
}

# make_lexicons LEXICON LM LM_TEXT SPOKEN LANGUAGE UNITS...
make_lexicons() {
  gather_text "$3" --spoken-form="$4" --language="$5"
  make_lexicon words "$1" '' --lm="$2"
  [[ ${*:6} == *pieces* ]] || return 0
  cut_text
  make_lexicon pieces '' _pieces --letters=true
}

# estimate NAME ORDER TEXT [VOCABULARY]: writes data/local/lm/NAME.arpa.
estimate() {
  run.pl "exp/lm/log/$1.log" estimate-ngram --order="$2" ${4:+--vocabulary="$4"} "${@:5}" "$3" "data/local/lm/$1.arpa"
}

# make_grammars_of UNITS ORDER LEXICON
make_grammars_of() {
  local lm=data/local/lm/$1 text=$texts/$1 lang vocabulary set weight
  lang=$(lang_of "$1")
  awk '$1 != "<UNK>" { print $1 }' "data/local/dict${lang#data/lang}/lexicon.txt" >"$lm.vocabulary"
  cat "$text"/{train,tune} >"$lm.text"
  # A lexicon that was spelled from the text has the held-out words, which that model must not know.
  vocabulary=$lm.vocabulary
  if [[ $1 == words && -z $3 ]]; then vocabulary=''; fi
  estimate "$1_tune" "$2" "$text/train" "$vocabulary"
  estimate "$1_test" "$2" "$lm.text" "$lm.vocabulary"
  if [[ -s $text/more ]]; then
    tr ' ' '\n' <"$text/more" | sort -u | comm -12 - <(sort "$lm.vocabulary") >"$lm.more_vocabulary"
    estimate "$1_more" "$2" "$text/more" "$lm.more_vocabulary" --unknown-word="'<UNK>'"
    weight=(--tune-on="$text/tune" --write-weight="$lm.weight")
    for set in tune test; do
      run.pl "exp/lm/log/$1_mix_$set.log" interpolate-ngram "${weight[@]}" "${lm}_"{$set,more}.arpa - \| \
        prune-arpa --threshold=3e-8 - "${lm}_$set.arpa"
      weight=(--weight="$(<"$lm.weight")")
    done
    echo "In the model of $1, the transcripts have the weight $(<"$lm.weight") beside the other text"
  fi
  for set in tune test; do format_lm.sh "$lang" "${lm}_$set.arpa" - "${lang}_$set"; done
}

# make_grammars LM ORDER LEXICON UNITS...
make_grammars() {
  mkdir -p data/local/lm
  if [[ -n $1 ]]; then
    format_lm.sh data/lang "$1" - data/lang_test
    cp -r data/lang_test data/lang_tune
    return
  fi
  make_grammars_of words "$2" "$3"
  cp data/local/lm/{words_test,lm}.arpa
  # A word is two pieces or so.
  [[ ${*:4} != *pieces* ]] || make_grammars_of pieces $(($2 + 1)) ''
}
