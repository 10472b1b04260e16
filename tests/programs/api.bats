#!/usr/bin/env bats
# Streams, from the command line, C and Python, with CTC models of tones. tests/recipes has them with chain models.
load ../support/common
load ../support/tones
load ../support/tone_models

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  ctc_of_tones exact --normalize=none
  ctc_of_tones windows --normalize=utterance
  cut -d ' ' -f 4- abc/train.lst | estimate-ngram --order=2 - lm.arpa
  jebena-export --lm=lm.arpa exact.exp searching
  # The second utterance begins at 2.7 s.
  say_in_tones talk.wav 'abc cbc                   caba bac'
  sox talk.wav -t s16 talk.raw
  export SAID=$'abc cbc\ncaba bac' TOY=$PWD PROBE=${JEBENA_API_PROBE:-$JEBENA_BIN/../tests/api-probe}
}

@test "--live prints each utterance, from WAV or raw samples at any rate" {
  for model in exact searching windows; do
    [[ $(sox "$TOY/talk.wav" -r 44100 -c 2 -t wav - | jebena transcribe --live "$TOY/$model" -) == "$SAID" ]]
    [[ $(jebena transcribe --live --rate 16000 --pause 3 "$TOY/$model" - <"$TOY/talk.raw") == "${SAID/$'\n'/ }" ]]
    near "$(jebena transcribe --live --format ctm "$TOY/$model" "$TOY/talk.wav" | awk '$5 == "caba" { print $3 }')" 2.7 0.11
    [[ -z $(head -c 800000 /dev/zero | jebena transcribe --live --rate 16000 "$TOY/$model" -) ]]
  done
  [[ $(ffmpeg -v error -i "$TOY/talk.wav" -f wav - | jebena transcribe --live "$TOY/exact" -) == "$SAID" ]]
  # A header that was written before the first sample.
  sox -n -r 16000 -b 16 header.wav trim 0 0
  [[ $(cat header.wav "$TOY/talk.raw" | jebena transcribe --live "$TOY/exact" -) == "$SAID" ]]
}

@test "--live shows words while the audio is still to come" {
  mkfifo audio
  jebena transcribe --live --rate 16000 --format json "$TOY/searching" audio >heard 3>&- &
  exec {pipe}>audio
  head -c 80000 "$TOY/talk.raw" >&$pipe
  for _ in {1..200}; do grep -q '"text":"abc cbc"' heard || sleep 0.1; done
  [[ $(<heard) == *'"partial":"abc"'*'"text":"abc cbc"'* ]]
  exec {pipe}>&-
  wait $!
}

@test "--live refuses what it cannot follow" {
  run -1 jebena transcribe --live "$TOY/exact" - <"$TOY/talk.raw"
  [[ $output == *'standard input'*'--rate'* ]]
  run -1 jebena transcribe --live --rate 16000 "$TOY/exact" - </dev/null
  [[ $output == *'no samples'* ]]
  run -1 jebena transcribe --live --format textgrid "$TOY/exact" "$TOY/talk.wav"
  run -1 jebena transcribe --rate 16000 "$TOY/exact" "$TOY/talk.wav"
  [[ $output == *'are for --live'* ]]
}

@test "C: eight threads get one thread's results, in blocks of any size" {
  for model in exact searching windows; do
    run -0 "$PROBE" threads "$TOY/$model" 16000 "$TOY/talk.raw" "$SAID"
    [[ -z $output ]]
  done
  # A chain model of random weights, which finds words in anything.
  run -0 "$PROBE" threads "$ROOT/tests/data/version1/chain" 16000 "$TOY/talk.raw"
  [[ -z $output ]]
}

@test "C: faults are errors, which print nothing and run nothing" {
  run -0 "$PROBE" faults "$TOY/searching" 16000 "$TOY/talk.raw"
  [[ -z $output && ! -e made ]]
  cp -r "$TOY/exact" damaged && truncate -s 500 damaged/am/final.mdl
  run -1 "$PROBE" faults damaged 16000 "$TOY/talk.raw"
  [[ $output == *'does not open'*'fails its checksum'* ]]
}

@test "the manual's C example builds with pkg-config, against an installation that has moved" {
  ! is_sanitized || skip "the libraries need the sanitizers' runtime"
  cmake --install "$JEBENA_BIN/.." --prefix "$PWD/first" >/dev/null && mv first second
  example docs/api.md c >listen.c
  # shellcheck disable=SC2046  # Several options.
  cc -std=c99 -Wall -Wpedantic -Werror listen.c $(PKG_CONFIG_PATH=$PWD/second/lib/pkgconfig pkg-config --cflags --libs jebena) -o listen
  [[ $(./listen "$TOY/exact" <"$TOY/talk.raw") == "$SAID" ]]
}

@test "the Python package, as a wheel has it, and the README's example" {
  ! is_sanitized || skip "the libraries need the sanitizers' runtime"
  cmake --install "$JEBENA_BIN/.." --component python --prefix "$PWD/site" >/dev/null
  cp -r "$ROOT/python/jebena" site
  ln -s "$TOY/exact" model && sox "$TOY/talk.wav" recording.flac && ffmpeg -v error -i recording.flac recording.m4a
  export PYTHONPATH=$PWD/site
  example README.md python >example.py
  [[ $(/usr/bin/python3 example.py) == 'abc cbc caba bac'$'\n''abc 0.1 '* ]]
  run -0 /usr/bin/python3 "$BATS_TEST_DIRNAME/python_package.py" "$TOY/talk.raw"
  [[ -z $output ]]
}
