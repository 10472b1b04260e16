# What a step on a GPU asks of the host, at full size, on a runtime that only counts.
# shellcheck shell=bash disable=SC2154

# counted NAME COMMAND...: adds the runtime's calls, allocations, waits and bytes.
counted() {
  JEBENA_GPU_MODULE=$JEBENA_BIN/../lib/libemulated_gpu.so JEBENA_EMULATOR="counts=$PWD/$1.counts" measure "$@"
  also "$1" "$(awk '$1 != "graphs" { print $2 }' "$1.counts" | xargs)"
}

# counted_chain NAME PASSES: also the main thread's CPU seconds.
counted_chain() {
  local copies='' n
  for ((n = 0; n < $2; n++)); do copies+=" $(q "$shared/bench/chain/cegs.ark")"; done
  counted "$1" nnet3-chain-train --use-gpu=yes --num-threads=4 --apply-deriv-weights=false --l2-regularize=5e-05 \
    --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 0.raw "$shared/bench/chain/den.fst" \
    "ark,bg:cat $copies | nnet3-chain-merge-egs --minibatch-size=64 ark:- ark:- |" "$1.raw"
  also "$1" "$(sed -n 's/.*its main thread then \(.*\) CPU seconds/\1/p' "$1.log")"
}

# counted_letters NAME STEPS MODEL OPTION...
counted_letters() {
  counted "$1" letter-benchmark --use-gpu=yes --steps="$2" "${@:4}" "$3"
  also "$1" "$(calculate "$2 * $(printed "$1" wall-seconds-per-step)" 4)"
}

# show_step NAME STEPS: from the difference of a long run and a short one, which start alike.
show_step() {
  local column scale=(0 0 0 0 1 1 1 1e-6 1000)
  for column in 4 5 6 7 8; do
    printf '%s ' "$(calculate "${scale[column]} * $(difference "$1".{long,short} $column 6) / $2")"
  done | sed 's/$/\n/' >"$1.runs"
  show "$1" "$1" 1:1 2:1 3:1 4:1 5:2
  target "$1: calls in a step" "$(median "$1" 1)" "<= 30"
  target "$1: allocations" "$(median "$1" 2)" "== 0"
  target "$1: waits" "$(median "$1" 3)" "<= 2"
}

bench_host() {
  local repeat run
  [[ -f $JEBENA_BIN/../lib/libemulated_gpu.so ]] || die "the part 'host' needs the emulator: install nvcc, and run 'make build'"
  start_chain tdnnf
  init_letters deepspeech-512 29 --n-hidden=512 --dropout-rate=0.05
  init_letters encoder 29 --pretrained=openai/whisper-base --head=ctc
  heading "A step on a GPU" calls allocations waits "MB copied" "thread ms"
  for ((repeat = 0; repeat < repeats; repeat++)); do
    for run in short:8 long:58; do
      counted_chain "host-tdnnf.${run%:*}" "${run#*:}"
      counted_letters "host-deepspeech.${run%:*}" "${run#*:}" deepspeech-512.mdl --batch-size=16 --frames=150
      counted_letters "host-encoder.${run%:*}" "${run#*:}" encoder.mdl --batch-size=8 --frames=500 --optimizer=adamw
    done
  done
  show_step host-tdnnf 400
  target "host-tdnnf: milliseconds of the main thread" "$(median host-tdnnf 5)" "<= 3"
  echo "  With its other threads and its pipe, it takes $(calculate "$(difference host-tdnnf.{long,short} 1) / 0.4" 1) ms of CPU time"
  show_step host-deepspeech 50
  show_step host-encoder 50
}
