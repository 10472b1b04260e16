# The kit's timings: milliseconds of a settled training step, for each network in each precision.
# shellcheck shell=bash disable=SC2154

# logged NAME COMMAND...
logged() { "${@:2}" &>"$1.log" || die "$1 failed: $(tail -n 3 "$1.log")"; }

# row LABEL COMMAND...: a column for each precision, which the command takes last.
row() {
  local precision cell
  printf '%-46s' "$1"
  for precision in $precisions; do
    cell=$("${@:2}" "$precision")
    printf ' %9s' "$cell"
  done
  echo
}

# chain_job NETWORK PASSES OPTION...: a pass is 8 minibatches, which come through a pipe as in a recipe.
chain_job() {
  local copies='' n
  for ((n = 0; n < $2; n++)); do copies+=" $(q "$workloads/chain/cegs.ark")"; done
  nnet3-chain-train --use-gpu=yes "${@:3}" --apply-deriv-weights=false --l2-regularize=5e-05 --leaky-hmm-coefficient=0.1 \
    --xent-regularize=0.1 --max-param-change=2.0 "$1.raw" "$workloads/chain/den.fst" \
    "ark,bg:cat $copies | nnet3-chain-merge-egs --minibatch-size=64 ark:- ark:- |" /dev/null
}

loop_seconds() { sed -n 's/.*Waited for examples for .* of \(.*\) seconds/\1/p' "$1.log"; }

# chain_step NETWORK PRECISION: from the difference of a long job and a short one, which start alike.
chain_step() {
  local name=$1.$2 short=3 long=33
  logged "$name.short" chain_job "$1" $short --gpu-math="$2"
  logged "$name.long" chain_job "$1" $long --gpu-math="$2"
  awk "BEGIN { printf \"%.2f\", 1000 * ($(loop_seconds "$name.long") - $(loop_seconds "$name.short")) / (8 * ($long - $short)) }"
}

chain_objective() { nnet3-select-jobs --print-args=false "$1.$2.short.log" | cut -d' ' -f1; }

# letter_step NAME OPTION... PRECISION
letter_step() {
  local name=$1.${!#}
  logged "$name" letter-benchmark --use-gpu=yes --gpu-math="${!#}" --num-threads=0 "${@:2:$#-2}" "$1.mdl"
  awk '$1 == "wall-seconds-per-step" { printf "%.2f", 1000 * $2 }' "$name.log"
}

pytorch_step() { awk -v name="$1" -v precision="$2" '$1 == name && $2 == precision { print $3 }' pytorch.log; }

# pytorch_row LABEL NETWORK
pytorch_row() { [[ ! -f pytorch.log ]] || row "  PyTorch$1" pytorch_step "$2"; }

has_python_package() { python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$1" 2>/dev/null; }

time_pytorch() {
  rm -f pytorch.log
  if $small || ! has_python_package torch; then
    echo "PyTorch is not timed"
  elif python3 "$JEBENA_ROOT/tests/bench/pytorch_gpu.py" "$precisions" tdnnf:64:150 tutorial:4:1500 512:16:150 2048:32:168 \
    &>pytorch.log; then
    grep '^PyTorch' pytorch.log
  else
    echo "PyTorch is not timed: $(tail -n 1 pytorch.log)"
    mv pytorch.log pytorch.failed.log
  fi
}

time_chain() {
  local network
  if $small || [[ ! -d $workloads/chain ]]; then
    $small || gpu-check --print-args=false --compare=false --seconds=2 2>&1 | grep ^chain
    return 0
  fi
  for network in tdnnf tdnn; do
    nnet3-init --print-args=false --srand=1 "$workloads/chain/$network.config" - 2>init.log |
      logged copy nnet3-copy --learning-rate=0.001 - $network.raw
    row "$network, 64 x 150 frames" chain_step $network
    row "  its objective over 24 steps" chain_objective $network
    if [[ $network == tdnnf ]]; then pytorch_row ", without LF-MMI or natural gradient" tdnnf; fi
  done
}

# time_letters NAME LABELS BATCH FRAMES OPTIMIZER INIT_OPTION...
time_letters() {
  local batch=$3 frames=$4 steps=(--steps=21)
  if $small; then batch=1 frames=60 steps=(--steps=1 --height=60); fi
  seq "$(($2 - 1))" >tokens
  logged init letter-init --tokens=tokens "${@:6}" "$1.mdl"
  row "$1, $batch x $frames frames" letter_step "$1" --batch-size="$batch" --frames="$frames" --optimizer="$5" "${steps[@]}"
}

# The model is made where it is timed, since it is twenty times the size of the kit.
part_whisper() {
  local windows
  logged pytorch python3 "$JEBENA_ROOT/tests/bench/pytorch_whisper.py" whisper-small "$precisions" 3 16
  logged init letter-init --pretrained=./whisper-small --head=whisper whisper.mdl
  row "Milliseconds a step" echo
  for windows in 3 16; do
    row "Whisper-small, $windows x 30 s" letter_step whisper --batch-size=$windows --frames=3000 --optimizer=adamw \
      --max-grad-norm=1 --piece-frames=$((3000 * windows)) --steps=$((windows == 3 ? 21 : 9))
    pytorch_row '' whisper-$windows
  done
}

part_speed() {
  time_pytorch
  row "Milliseconds a step" echo
  time_chain
  time_letters tutorial 29 4 1500 sgd --arch="$JEBENA_ROOT/egs/wav2letter/conf/tutorial.arch"
  pytorch_row '' tutorial
  time_letters deepspeech-512 29 16 150 adam --n-hidden=512 --dropout-rate=0
  pytorch_row '' 512
  $small || time_letters deepspeech-2048 29 32 168 adam --n-hidden=2048 --dropout-rate=0
  pytorch_row '' 2048
  time_letters mdlstm 80 7 830 nadam --returnn="$JEBENA_ROOT/egs/iam/conf/mdlstm.json"
  [[ -f tdnnf.raw ]] || return 0
  printf '\nThe TDNN-F in fp32, with a wait after each operation:\n'
  logged profile chain_job tdnnf 6 --profile --gpu-math=fp32
  sed -n '/Gemm by rows/q; s/.*Profile: /  /p' profile.log
}
