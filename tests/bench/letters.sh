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
  echo "  Two separate processes do $(calculate "$(ratio "$1".{1,left} 5) + $(ratio "$1".{1,right} 5)") times the work of one"
  target "$1: two threads against one" "$(ratio "$1".{1,2} 5)" ">= 1.8"
}

# against_pytorch NAME NETWORK BATCH FRAMES STEPS OPTIMIZER LEAST_SPEED
against_pytorch() {
  local repeat
  heading "$1, $3 x $4 frames" "CPU s/step" "wall s" "peak MB" GFLOP/s "of peak"
  for ((repeat = 0; repeat < repeats; repeat++)); do
    measure "$1.torch" "$torch/bin/python" "$JEBENA_ROOT/tests/bench/pytorch_steps.py" "${@:2:4}"
    also "$1.torch" "$(printed "$1.torch" cpu-seconds-per-step) $(printed "$1.torch" wall-seconds-per-step)"
    time_threads "$1" --batch-size="$3" --frames="$4" --steps="$5" --optimizer="$6"
  done
  show "$1.torch" PyTorch 4:3 5:3 3:0
  show_threads "$1"
  target "$1: times as fast as PyTorch" "$(ratio "$1".{torch,1} 4)" ">= $7"
}

bench_letters() {
  "$JEBENA_ROOT/tools/install_conda.sh" "$torch" tensorboard pytorch-cpu numpy tensorboard
  init_letters tutorial 29 --arch="$JEBENA_ROOT/egs/wav2letter/conf/tutorial.arch"
  against_pytorch tutorial tutorial 4 1500 9 sgd 1.6
  init_letters deepspeech-512 29 --n-hidden=512 --dropout-rate=0
  against_pytorch deepspeech-512 512 16 150 9 adam 1.25
  init_letters deepspeech-2048 29 --n-hidden=2048 --dropout-rate=0
  against_pytorch deepspeech-2048 2048 32 168 1 adam 1.25
}

bench_mdlstm() {
  local repeat
  init_letters mdlstm 80 --returnn="$JEBENA_ROOT/egs/iam/conf/mdlstm.json"
  heading "mdlstm, $batch_size x $width x $height" "CPU s/step" "wall s" "peak MB" GFLOP/s "of peak"
  for ((repeat = 0; repeat < repeats; repeat++)); do
    time_threads mdlstm --optimizer=nadam --frames="$width" --height="$height" --batch-size="$batch_size" --steps="$steps"
  done
  show_threads mdlstm
  target "mdlstm: share of the peak rate" "$(median mdlstm.1 8)" ">= 0.5"
}
