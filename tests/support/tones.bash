# A made-up language for the letter-based systems, in which each letter is a tone and a pause separates words.
# shellcheck shell=bash

# say_in_tones FILE WORD...
say_in_tones() {
  awk -v text="${*:2}" 'BEGIN {
    print "; Sample Rate 8000"; text = " " text " "
    for (i = 1; i <= length(text); i++) {
      hertz = 500 * index("abc", substr(text, i, 1))
      for (n = 0; n < 800; n++) print 0, 0.3 * sin(6.2832 * hertz * n / 8000) + 0.01 * rand()
    } }' | sox -R -V1 -t dat - -b 16 -r 16000 "$1"
}

# tone_set FOLDER NAME TEXT...: the clips, with NAME.csv for DeepSpeech and NAME.lst for wav2letter.
tone_set() {
  local text number=0
  mkdir -p "$1"
  echo wav_filename,wav_filesize,transcript >"$1/$2.csv"
  : >"$1/$2.lst"
  for text in "${@:3}"; do
    number=$((number + 1))
    say_in_tones "$1/$2$number.wav" "$text"
    echo "$2$number.wav,0,$text" >>"$1/$2.csv"
    echo "$2$number $2$number.wav $((100 * ${#text} + 200)) $text" >>"$1/$2.lst"
  done
}

# tone_corpus FOLDER: train, dev and test sets, and a bigram of their words as lm.arpa.
tone_corpus() {
  tone_set "$1" train 'ab c' 'ca b' 'bc a' 'a cb' 'ba ac' 'c ab' 'cab' 'b ca'
  tone_set "$1" dev 'ac b' 'cb a'
  tone_set "$1" test 'ba c' 'ab ca'
  cut -d ' ' -f 4- "$1"/*.lst | estimate-ngram --order=2 - "$1/lm.arpa"
}
