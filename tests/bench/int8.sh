# Whisper-base in int8 on the Dutch test clips, against faster-whisper and against our own floats.
# shellcheck shell=bash disable=SC2154

# spoken_words: lines of a file, a tab and a text become those of a key and lower-case words.
spoken_words() { perl -CSD -pe 's/\t(.*)/" " . join " ", lc($1) =~ m{[\w\x27]+}g/e'; }

# hear NAME COMMAND...: on the clips. Adds the WER.
hear() {
  measure "$@" "${clips[@]}"
  grep -a $'^/[^ ]*\t' "$1.log" | spoken_words >"$1.txt"
  also "$1" "$(compute-wer --print-args=false --text --mode=all ark:dutch.txt "ark:$1.txt" | awk '$1 == "%WER" { print $2 }')"
}

bench_int8() {
  local repeat clips peer=$cache/faster-whisper ours=(jebena-transcribe --use-gpu=no --num-threads=1 --beam="$beam")
  need_shared corpora/dutch-lists.py
  need_torch
  if [[ ! -d $peer/base ]]; then
    "$torch/bin/python" -m venv --system-site-packages "$peer"
    "$peer/bin/python" -m pip install --quiet faster-whisper "av<16"
    "$peer/bin/ct2-transformers-converter" --model openai/whisper-base --quantization int8 --copy_files tokenizer.json \
      --output_dir "$peer/base" >convert.log 2>&1 || die "$(tail -n 3 convert.log)"
  fi
  python3 "$shared/corpora/dutch-lists.py" lists >/dev/null
  [[ -d dutch ]] || import-data-dir --print-args=false lists/test.csv dutch
  mapfile -t clips < <(cut -d' ' -f2 dutch/wav.scp)
  paste <(printf '%s\n' "${clips[@]}") <(cut -d' ' -f2- dutch/text) | spoken_words >dutch.txt
  jebena-import --print-args=false --language=nl openai/whisper-base floats
  jebena-import --print-args=false --language=nl --int8 openai/whisper-base bytes

  heading "whisper-base, ${#clips[@]} clips, beam $beam" "CPU s" "wall s" "peak MB" WER
  hear whisper.floats "${ours[@]}" floats
  for ((repeat = 0; repeat < repeats; repeat++)); do
    hear whisper.peer "$peer/bin/python" "$JEBENA_ROOT/tests/bench/faster_whisper_clips.py" "$peer/base" "$beam" nl
    hear whisper.bytes "${ours[@]}" bytes
  done
  show whisper.peer "faster-whisper, int8" 1:1 2:1 3:0 4:2
  show whisper.floats "Jebena, fp32" 1:1 2:1 3:0 4:2
  show whisper.bytes "Jebena, int8" 1:1 2:1 3:0 4:2
  target "int8: times as fast as faster-whisper" "$(ratio whisper.{peer,bytes} 1)" ">= $(by_cpu 1.2 1.0)"
  target "int8: WER less faster-whisper's" "$(difference whisper.{bytes,peer} 4)" "<= 0.5"
  target "int8: WER less that of our floats" "$(difference whisper.{bytes,floats} 4)" "< 0.5"
}
