# The letter-based networks, against PyTorch; and the MDLSTM, against the peak rate.
# shellcheck shell=bash disable=SC2154

# init_letters NAME LABELS OPTION...
init_letters() {
  seq "$(($2 - 1))" >tokens
  letter-init --tokens=tokens "${@:3}" "$1.mdl" 2>init.log || die "$(<init.log)"
}

# peak_rate: of one core, in GFLOP/s.
peak_rate() {
  init_letters peak 3 --n-hidden=8
  letter_step peak 1 peak.mdl --batch-size=1 --frames=9
  printed peak peak-gflops-per-core
}

# time_threads NAME OPTION...: one thread, two processes that share nothing but the machine, and two threads.
# Those come last because a virtual core that has idled is slow for some seconds, which is all a small run has.
time_threads() {
  letter_step "$1.1" 1 "$1.mdl" "${@:2}"
  letter_step "$1.left" 1 "$1.mdl" "${@:2}" &
  letter_step "$1.right" 1 "$1.mdl" "${@:2}"
  wait $!
  letter_step "$1.2" 2 "$1.mdl" "${@:2}"
}

# show_threads NAME
show_threads() {
  show "$1.1" "Jebena, 1 thread" 4:3 5:3 3:0 6:1 8:2
  show "$1.2" "Jebena, 2 threads" 4:3 5:3 3:0 6:1 8:2
  gain_of_two "$1" "$1" 5
}

# torch_step NAME NETWORK BATCH FRAMES STEPS SETTING
torch_step() {
  measure "$1" "$torch/bin/python" "$JEBENA_ROOT/tests/bench/pytorch_steps.py" "${@:2}"
  also "$1" "$(printed "$1" cpu-seconds-per-step) $(printed "$1" wall-seconds-per-step)"
}

# against_pytorch NAME NETWORK BATCH FRAMES STEPS OPTIMIZER LEAST_SPEED: PyTorch tries its settings, and keeps the best.
against_pytorch() {
  local repeat setting best=fp32
  heading "$1, $3 x $4 frames" "CPU s/step" "wall s" "peak MB" GFLOP/s "of peak"
  for setting in fp32 $(by_cpu 'bf16 bf16-compiled' fp32-compiled); do
    # Only the LSTM would matter in DeepSpeech, and torch.compile does not take it.
    [[ $2 != [0-9]* || $setting != *-compiled ]] || continue
    torch_step "$1.$setting" "${@:2:4}" "$setting"
    show "$1.$setting" "PyTorch, $setting, once" 4:3 5:3 3:0
    if awk "BEGIN { exit !($(ratio "$1".{"$setting","$best"} 4) < 1) }"; then best=$setting; fi
  done
  for ((repeat = 0; repeat < repeats; repeat++)); do
    torch_step "$1.torch" "${@:2:4}" "$best"
    time_threads "$1" --batch-size="$3" --frames="$4" --steps="$5" --optimizer="$6"
  done
  show "$1.torch" "PyTorch, $best" 4:3 5:3 3:0
  show_threads "$1"
  target "$1: times as fast as PyTorch" "$(ratio "$1".{torch,1} 4)" ">= $7"
}

bench_letters() {
  need_torch
  init_letters tutorial 29 --arch="$JEBENA_ROOT/egs/wav2letter/conf/tutorial.arch"
  against_pytorch tutorial tutorial 4 1500 9 sgd "$(by_cpu 1.7 1.6)"
  init_letters deepspeech-512 29 --n-hidden=512 --dropout-rate=0
  against_pytorch deepspeech-512 512 16 150 9 adam "$(by_cpu 2.0 1.25)"
  init_letters deepspeech-2048 29 --n-hidden=2048 --dropout-rate=0
  against_pytorch deepspeech-2048 2048 32 168 1 adam "$(by_cpu 2.0 1.25)"
}

bench_encoder() {
  need_torch
  init_letters encoder 29 --pretrained=openai/whisper-base --head=ctc
  against_pytorch encoder whisper-base 8 500 3 adamw "$(by_cpu 1.5 1.2)"
  target "encoder: share of PyTorch's memory" "$(ratio encoder.{1,torch} 3)" "<= $(by_cpu 0.6 1)"
}

bench_mdlstm() {
  local repeat
  init_letters mdlstm 80 --returnn="$JEBENA_ROOT/egs/iam/conf/mdlstm.json"
  heading "mdlstm, $batch_size x $width x $height" "CPU s/step" "wall s" "peak MB" GFLOP/s "of peak"
  for ((repeat = 0; repeat < repeats; repeat++)); do
    time_threads mdlstm --precision=fp32 --optimizer=nadam --frames="$width" --height="$height" --batch-size="$batch_size" --steps="$steps"
  done
  show_threads mdlstm
  target "mdlstm: share of the peak rate" "$(median mdlstm.1 8)" ">= 0.5"
}
