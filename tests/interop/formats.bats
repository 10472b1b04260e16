#!/usr/bin/env bats
# Audio that other tools wrote, against what sox and ffmpeg read from it. kenlm.bats has the language models.
load ../support/common

# same_samples FILE FILE: two 16-bit WAV files agree in rate, channels and length, and in each sample but for rounding.
same_samples() {
  local fact
  for fact in -r -c -s; do [[ $(soxi $fact "$1") == "$(soxi $fact "$2")" ]] || return 1; done
  sox -V1 -D -m -v 1 "$1" -v -1 "$2" -t s16 - | od -An -td2 | awk '{ for (i = 1; i <= NF; i++) if ($i ^ 2 > 1) exit 1 }'
}

@test "each audio file holds the samples that sox or ffmpeg finds" {
  need_shared
  compared=0 unchecked=()
  for file in "$SHARED"/formats/audio/*/*.{wav,flac,sph}; do
    echo "$file"
    # sox and ffmpeg disagree about these two, and neither finds what was written.
    if [[ $file == *24bit-4byte* ]]; then
      run -1 wav-copy "$file" ours.wav
      [[ $output == *'padded to 32 bits'* ]]
      continue
    fi
    wav-copy --print-args=false "$file" ours.wav
    if sox -V1 -D "$file" -b 16 -e signed theirs.wav && same_samples ours.wav theirs.wav; then
      compared=$((compared + 1))
    elif command -v ffmpeg >/dev/null; then
      ffmpeg -nostdin -v error -y -i "$file" -c:a pcm_s16le theirs.wav
      same_samples ours.wav theirs.wav
    else
      unchecked+=("${file##*/}")
    fi
  done
  ((compared >= 30))
  ((${#unchecked[@]} == 0)) || skip "$compared agree with sox; without ffmpeg, not checked: ${unchecked[*]}"
}
