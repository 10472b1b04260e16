#!/usr/bin/env bats
# Audio that other tools wrote, against what sox and ffmpeg read from it. kenlm.bats has the language models.
load ../support/common

# same_samples FILE FILE: two 16-bit WAV files agree in rate, channels and length, and in each sample but for rounding.
same_samples() {
  local fact
  for fact in -r -c -s; do [[ $(soxi $fact "$1") == "$(soxi $fact "$2")" ]] || return 1; done
  sox -V1 -D -m -v 1 "$1" -v -1 "$2" -t s16 - | od -An -td2 | awk '{ for (i = 1; i <= NF; i++) if ($i ^ 2 > 1) exit 1 }'
}

# holds FILE FIRST SAMPLE...: from that frame on, but for rounding. For the three files that sox cannot read, the
# tests have what ffmpeg 5.1 found in them.
holds() {
  wav-copy --print-args=false "$1" ours.wav
  texts_near <(sox ours.wav -t s16 - trim "$2s" 8s 2>/dev/null | od -An -v -td2) <(echo "${@:3}") 1
}

@test "each audio file holds the samples that sox or ffmpeg finds" {
  need_shared
  compared=0
  for file in "$SHARED"/formats/audio/*/*.{wav,flac,sph}; do
    echo "$file"
    case $file in
      # sox and ffmpeg disagree about these two, and neither finds what was written.
      *24bit-4byte*)
        run -1 wav-copy "$file" ours.wav
        [[ $output == *'padded to 32 bits'* ]]
        ;;
      *nonstandard-02.wav) holds "$file" 0 0 -4 512 -32768 ;;
      *)
        wav-copy --print-args=false "$file" ours.wav
        sox -V1 -D "$file" -b 16 -e signed theirs.wav
        same_samples ours.wav theirs.wav
        compared=$((compared + 1))
        ;;
    esac
  done
  ((compared >= 30))
}

@test "Vorbis gives the samples that sox decodes" {
  sox -R -D -n -r 16000 sweep.ogg synth 0.5 sine 200-3000 vol 0.4
  wav-copy sweep.ogg ours.wav
  sox -D sweep.ogg -b 16 theirs.wav
  same_samples ours.wav theirs.wav
}

@test "MP3 and Opus give the length and the samples that ffmpeg decodes" {
  need_shared
  holds "$SHARED/corpora/common-voice-twi/clips/common_voice_tw_34745954.mp3" 110000 -1251 -1308 -1363 -1417 -1471 -1529 -1594 -1661
  [[ $(soxi -s ours.wav) == 178560 ]]
  holds "$SHARED/corpora/librispeech-5h/train-clean-5/1088/134315/1088-134315-0000.opus" 40000 -181 -99 -11 22 21 -8 -29 -25
  [[ $(soxi -s ours.wav) == 256640 ]]
}
