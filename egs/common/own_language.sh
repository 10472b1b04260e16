# Lexicons and language models for a user's own corpus, of words, and of word pieces beside
# the words. Nothing of the scored set goes into them. Each kind of unit has three lang folders:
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

# spell UNITS DICTIONARY OPTION...
spell() {
  with_ids "$texts/$1"/{train,tune} | spell-words --print-args=false --more-text="$texts/$1/more" "${@:3}" - "$2"
}

# make_lang_of DICTIONARY FOLDER_ENDING
make_lang_of() {
  prepare-dict --print-args=false --unknown-phone=SPN "$1" "data/local/dict$2"
  prepare_lang.sh "data/local/dict$2" "<UNK>" "data/local/lang$2" "data/lang$2"
}

# make_lexicons LEXICON LM LM_TEXT SPOKEN LANGUAGE UNITS...
make_lexicons() {
  gather_text "$3" --spoken-form="$4" --language="$5"
  [[ -n $1 ]] || spell words data/local/letters.dict --lm="$2"
  make_lang_of "${1:-data/local/letters.dict}" ''
  [[ ${*:6} == *pieces* ]] || return 0
  cut_text
  spell pieces data/local/letters_pieces.dict --letters=true
  cut -d ' ' -f 1 data/local/letters_pieces.dict >$texts/pieces/vocabulary
  sort -u -o data/local/letters_pieces.dict data/local/letters{,_pieces}.dict
  make_lang_of data/local/letters_pieces.dict _pieces
}

# estimate NAME ORDER TEXT [VOCABULARY]: writes data/local/lm/NAME.arpa.
estimate() {
  run.pl "exp/lm/log/$1.log" estimate-ngram --order="$2" ${4:+--vocabulary="$4"} "${@:5}" "$3" "data/local/lm/$1.arpa"
}

# estimate_models UNITS ORDER LEXICON VOCABULARY: writes data/local/lm/UNITS_{tune,test}.arpa.
estimate_models() {
  local lm=data/local/lm/$1 text=$texts/$1 vocabulary set weight
  awk '$1 != "<UNK>" { print $1 }' "$4" >"$lm.vocabulary"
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
}

# make_grammars LM ORDER LEXICON UNITS...
make_grammars() {
  local set lm=data/local/lm
  mkdir -p $lm
  if [[ -n $1 ]]; then
    format_lm.sh data/lang "$1" - data/lang_test
    cp -r data/lang_test data/lang_tune
    return
  fi
  estimate_models words "$2" "$3" data/local/dict/lexicon.txt
  for set in tune test; do format_lm.sh data/lang $lm/words_$set.arpa - data/lang_$set; done
  cp $lm/{words_test,lm}.arpa
  [[ ${*:4} == *pieces* ]] || return 0
  # A word is two pieces or so. Alone, pieces would forget the rare words, and see fewer words back.
  estimate_models pieces $(($2 + 1)) '' $texts/pieces/vocabulary
  for set in tune test; do
    run.pl exp/lm/log/both_$set.log interpolate-ngram --by-history=true $lm/{words,pieces,both}_$set.arpa
    format_lm.sh data/lang_pieces $lm/both_$set.arpa - data/lang_pieces_$set
  done
}
