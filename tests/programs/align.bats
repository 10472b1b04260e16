#!/usr/bin/env bats
# jebena align and long recordings as a corpus, with a CTC model of tones; and our files beside Praat and ffmpeg.
load ../support/common
load ../support/tones
load ../support/tone_models

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  export PATH=$JEBENA_BIN:$PATH
  ctc_of_tones bundle --normalize=utterance
  # Each letter and space lasts 0.1 s, so the lines begin at 0.1, 1.7, 3.3 and 4.9 s.
  say_in_tones talk.wav 'abc cab bca     cba acb bac     abab cbcb c     bcb aca cac '
}

setup() {
  enter_test_folder
  TOY=$BATS_FILE_TMPDIR
  printf '%s\n' '"Abc, cab — bca!"' 'Cba <acb> R&b' 'abab cbcb c' 'bcb ACA cac.' >talk.txt
}

align() { jebena align "$TOY/bundle" "$TOY/talk.wav" "$@"; }
field() { python3 -c 'import json, sys; found = json.load(sys.stdin); words = found["words"]; print(eval(sys.argv[1]))' "$1"; }

@test "the user's own words get their times, and those that the model cannot say are marked" {
  align --format json talk.txt >found.json
  [[ $(field 'found["text"]' <found.json) == "$(paste -s -d ' ' talk.txt)" ]]
  [[ $(field '[w["word"] for w in words if "mark" in w]' <found.json) == "['<acb>', 'R&b']" ]]
  [[ $(field '"".join(part["name"] for part in words[0]["letters"])' <found.json) == abc ]]
  for pair in 0:0.1 2:0.9 3:1.7 6:3.3 11:5.7; do near "$(field "words[${pair%:*}]['start']" <found.json)" "${pair#*:}" 0.12; done
  sed 's/$/\r/' talk.txt | iconv -f UTF-8 -t UTF-16 >windows.txt
  align --format json windows.txt | cmp - found.json
}

@test "speech that the text lacks, and text that nobody says, are marked and move nothing else" {
  sed -e 2d -e '$a babababa cacacaca bcbcbcbc' talk.txt >rough.txt
  align --format json rough.txt >found.json
  near "$(field 'found["unwritten"][0]["start"]' <found.json)" 1.7 0.3
  near "$(field 'words[3]["start"]' <found.json)" 3.3 0.12
  [[ $(field '[w.get("mark") for w in words].count("not heard")' <found.json) == 3 ]]
  [[ $(align --format srt rough.txt) != *babababa* ]]
  sox -n -r 16000 -b 16 -D silence.wav trim 0 2
  run -1 jebena align "$TOY/bundle" silence.wav talk.txt
  [[ $output == *'none of the 12 words is heard'* ]]
}

@test "a corpus gets a file for each recording, and none is replaced" {
  mkdir -p corpus/{ann,bo}
  for speaker in ann bo; do cp "$TOY/talk.wav" talk.txt corpus/$speaker; done
  jebena align "$TOY/bundle" corpus grids
  align talk.txt | cmp - grids/bo/talk.TextGrid
  run -1 jebena align "$TOY/bundle" corpus grids
  [[ $output == *'name a new folder'* ]]
}

@test "ffmpeg reads our subtitles, and we read its" {
  need_program ffmpeg ffmpeg
  sed -i 's/<acb>/acb/' talk.txt
  align --format json talk.txt >expected.json
  for pair in srt:vtt vtt:srt; do
    align --format "${pair%:*}" talk.txt >"ours.${pair%:*}"
    ffmpeg -v error -i "ours.${pair%:*}" "theirs.${pair#*:}"
    [[ $(grep -c -- '-->' "theirs.${pair#*:}") == 4 ]]
    align --format json "theirs.${pair#*:}" | cmp - expected.json
  done
  jebena transcribe --format vtt "$TOY/bundle" "$TOY/talk.wav" | ffmpeg -v error -i - -f srt - | grep -q -- '-->'
}

@test "Praat reads our TextGrids, and we read its in every form and encoding" {
  need_program praat_nogui praat
  cat >resave.praat <<'END'
for encoding from 1 to 4
  Text writing preferences: if encoding = 1 then "UTF-8" else if encoding = 2 then "UTF-16" else
  ... if encoding = 3 then "try ASCII, then UTF-16" else "try ISO Latin-1, then UTF-16" fi fi fi
  Read from file: "ours.TextGrid"
  Save as text file: "long'encoding'.TextGrid"
  Save as short text file: "short'encoding'.TextGrid"
  Save as chronological text file: "chronological'encoding'.TextGrid"
  Save as binary file: "binary'encoding'.TextGrid"
endfor
first$ = Get label of interval: 1, 2
writeInfoLine: first$
END
  for word in 'cáb' 'cab😀—'; do
    printf '%s\n' "\"Abc, $word bca" 'abab cbcb c' 'bcb ACA cac.' 'babababa cacacaca bcbcbcbc' >talk.txt
    align talk.txt >ours.TextGrid
    [[ $(HOME=$PWD praat_nogui --no-pref-files --run resave.praat) == '"Abc,' ]]
    for grid in {long,short,chronological,binary}{1..4}.TextGrid; do
      [[ $(align --format text "$grid") == "$(head -n 3 talk.txt | paste -s -d ' ')" ]]
    done
  done
  jebena transcribe --format textgrid "$TOY/bundle" "$TOY/talk.wav" >ours.TextGrid
  HOME=$PWD praat_nogui --no-pref-files --run resave.praat
}

@test "subtitles whose times are off are cut at the pauses" {
  mkdir corpus
  sox "$TOY/talk.wav" corpus/talk.flac
  printf '%d\n00:00:0%s --> 00:00:0%s\n%s\n\n' 1 0,500 1,000 'Abc cab bca' 2 1,400 3,100 'cba acb bac' 3 3,600 4,100 'abab cbcb c' \
    4 5,200 6,000 'bcb aca cac' 5 9,000 9,900 'too late' >corpus/talk.nl.srt
  run -0 import-data-dir corpus data
  [[ $output == *'with 12 of the 14 words'*'too late'* ]]
  # The pauses are from 1.2 to 1.7 s, and so on.
  awk 'NR > 1 { late = $3 - 1.6 * (NR - 1); if (late < -0.4 || late > 0.1) exit 1 } END { exit NR != 4 }' data/segments
}

@test "with a bundle, a plain text cuts a long recording; what does not match is left out, and the cuts are remembered" {
  mkdir corpus
  sox "$TOY/talk.wav" corpus/talk.wav repeat 5
  for copy in {1..6}; do
    printf '%s\n' 'Abc cab bca.' 'cba acb bac' 'abab cbcb c' 'bcb aca cac' | if ((copy == 3)); then sed 2d; else cat; fi
  done >corpus/talk.txt
  run -0 import-data-dir --align-with="$TOY/bundle" --cut-cache=cache corpus data
  [[ $output == *'69 of the 69 words'*'speech that has no text'* && $output == *'unknown to the model'* ]]
  awk '$3 < 14.6 && $4 > 14.6 { exit 1 }' data/segments
  run -0 import-data-dir --align-with="$TOY/bundle" --cut-cache=cache corpus again
  [[ $output != *'unknown to the model'* ]]
  diff -r data again
}

@test "a letter model's n-grams learn words, in its own case" {
  for unit in false true; do
    cut -d ' ' -f 2- "$TOY/data/text" | estimate-ngram --order=4 --characters=$unit - lm.arpa
    jebena export --lm lm.arpa "$TOY/bundle.exp" known
    printf '%s\n' Abab 'CBCB c' >names
    jebena adapt --words names --text talk.txt known wider
    if $unit; then
      [[ $(<known/lm/ngrams) != *'c b c b'* && $(<wider/lm/ngrams) == *'c b c b'* ]]
    else
      [[ $(jebena transcribe known "$TOY/talk.wav") != *cbcb* && $(jebena transcribe wider "$TOY/talk.wav") == *cbcb* ]]
    fi
  done
  run -1 jebena adapt --words names "$TOY/bundle" greedy
  [[ $output == *'has no language model'* ]]
}
