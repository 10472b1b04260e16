#!/usr/bin/env bats
# The programs with the real module, which finds no driver or a real GPU, and with the emulated one.
load ../support/common
load ../support/toy_letters

BUILD=$JEBENA_BIN/..
export JEBENA_GPU_MODULE=$BUILD/lib/libemulated_gpu.so

setup_file() {
  export TOY=$BATS_FILE_TMPDIR
  cd "$TOY" || return
  make_toy_letters
}

compute() { letter-compute --print-args=false "$@" "$TOY/ctc.mdl" "$TOY/dev" ark,t:scores; }

# refuses MACHINE PATTERN: with that emulated machine, a GPU that is needed is one error, and one that is not is done
# without.
refuses() {
  JEBENA_EMULATOR=$1 run -1 compute --use-gpu=yes
  # shellcheck disable=SC2053  # A pattern.
  [[ ${#lines[@]} == 1 && $output == ERROR*$2*'--use-gpu=no'* ]]
  JEBENA_EMULATOR=$1 run -0 compute
  [[ $output == *'running on the CPU'* ]]
}

@test "nvcc has built every kernel for every architecture, with no spills and no stack" {
  kernels=$(grep -c ^template "$ROOT/src/cuda/kernels/list.inc")
  architectures=$(sed -n 's/^JEBENA_CUDA_ARCHITECTURES:STRING=//p' "$BUILD/CMakeCache.txt" | tr ';' '\n' | wc -l)
  run -0 grep -c '^ *0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' "$BUILD/cuda_kernels.log"
  ((output == kernels * architectures && output == $(grep -c 'stack frame' "$BUILD/cuda_kernels.log")))
}

@test "nothing links CUDA, and a build says whether it has the module" {
  run -0 readelf --dynamic "$JEBENA_BIN"/{nnet3,letter}-* "$BUILD"/lib/libjebena_*.so
  [[ $output == *'[libjebena_device.so]'* && ! $output =~ NEEDED[^$'\n']*(cuda|cublas) ]]
  env -u JEBENA_GPU_MODULE cuda-compiled
  JEBENA_GPU_MODULE='' run -1 cuda-compiled
}

@test "the real module says that there is no driver" {
  if ldconfig -p | grep -q 'libcuda\.so\.1'; then skip "this machine has one"; fi
  unset JEBENA_GPU_MODULE
  refuses '' 'there is no NVIDIA driver'
  [[ $output != *WARNING* ]]
}

@test "each fault at the start is one message, with what was found and the mend" {
  refuses driver=0 'there is no NVIDIA driver*install one for CUDA 1?.? or later'
  CUDA_VISIBLE_DEVICES='' refuses '' "finds no GPU; CUDA_VISIBLE_DEVICES is ''"
  refuses driver=11040 'the NVIDIA driver runs CUDA up to 11.4, but this build has CUDA 1?.?; update the driver'
  refuses cublas=11 'the cuBLAS here is 11.0.0, but this build has the headers of 1?.?; install cuBLAS 1?'
  refuses cublas=0 'there is no cuBLAS (*libcublas.so.1?*LD_LIBRARY_PATH'
  refuses architecture=61 'compute capability 6.1*for the architectures 75*-DJEBENA_CUDA_ARCHITECTURES=61'
  refuses memory=100M '100 MB of 100 MB free) has less than the 224 MB*nvidia-smi'
  [[ $output == WARNING*'The GPU cannot be used: '*'100 MB free'* ]]
  JEBENA_EMULATOR=cublas=11 run -1 compute --use-gpu=wait
}

@test "the log names the GPU with the most memory, whose scores are the CPU's" {
  compute --use-gpu=no && mv scores expected
  JEBENA_EMULATOR='gpus=3 memory=2G' run -0 compute
  [[ $output == *'Running on GPU 2 (Emulator, compute capability 8.0, 2048 MB of 2048 MB free) in fp32, with CUDA'* ]]
  texts_near scores expected 1e-4
  JEBENA_GPU_MATH=bf16 run -0 compute
  [[ $output == *' in bf16'* ]]
  texts_near scores expected 0.2
  run -1 texts_near scores expected 1e-4
}

@test "--use-gpu=wait waits for a GPU that another process holds" {
  exec {held}>gpu
  flock "$held"
  refuses "lock=$PWD/gpu" 'is held by another process; give --use-gpu=wait'
  JEBENA_EMULATOR="lock=$PWD/gpu" compute --use-gpu=wait 2>log {held}>&- 3>&- &
  until grep -q 'Waiting for a GPU' log; do kill -0 $! && sleep 0.05; done
  exec {held}>&-
  wait $!
  grep 'Running on GPU 0' log
}

@test "a letter model is planned for the GPU's memory, goes on from the CPU's checkpoint, and decodes" {
  train() { "$ROOT/steps/letters/train.sh" --batch-size=4 --learning-rate=0.02 "${@:2}" "$TOY"/{asg.mdl,train,dev} "$1"; }
  export JEBENA_GPUS=0 JEBENA_EMULATOR=memory=320M
  train cpu --use-gpu=no --epochs=4
  train moved --use-gpu=no --epochs=2
  run -0 train moved --use-gpu=yes --epochs=4
  [[ $output == *'Running on GPU 0'*' on the GPU and '*' on the host'* && $output != *'Epoch 1:'* ]]
  for run in cpu moved; do letter-compute --use-gpu=no $run/final.mdl "$TOY/dev" ark,t:$run.scores; done
  texts_near {cpu,moved}.scores 0.01

  "$ROOT/steps/letters/decode.sh" --use-gpu true --nj 2 moved/final.mdl "$TOY/dev" on_gpu
  "$ROOT/steps/letters/decode.sh" --nj 2 moved/final.mdl "$TOY/dev" on_cpu
  cmp on_{gpu,cpu}/text
  grep 'Running on GPU 0' on_gpu/log/decode.2.log

  sed 's/dim=16/dim=100000/' "$TOY/xconfig" >large.xconfig
  toy_model large.mdl --xconfig=large.xconfig
  run -1 letter-train large.mdl "$TOY"/{train,dev} large
  [[ $output == *'training needs at least '*"but the GPU's free memory is 300 MB"* ]]
}

@test "the kernels compile for Pascal, with a toolkit that has it" {
  nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:FILEPATH=//p' "$BUILD/CMakeCache.txt")
  [[ $("$nvcc" --list-gpu-arch) == *compute_61* ]] || skip "this toolkit has no Pascal"
  cmake -S "$ROOT" -B pascal -G Ninja -DJEBENA_TESTS=OFF -DJEBENA_CUDA_ARCHITECTURES=61
  ninja -C pascal -t commands jebena_cuda | grep kernels.cu | bash
}

@test "the kit brings all that it needs, passes on the emulator, and fails without a GPU" {
  if is_sanitized; then skip "the sanitizers' libraries do not travel"; fi
  mkdir -p corpus/usr/share/{asterisk/sounds/en_US_f_Allison,doc,pocketsphinx/model/en-us}
  touch corpus/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
  "$ROOT/tests/gpu_kit/pack.sh" --corpus corpus "$BUILD" kit.tar
  tar -xf kit.tar
  unset JEBENA_BIN
  PATH=/usr/bin:/bin

  LD_DEBUG=files LD_DEBUG_OUTPUT=loaded JEBENA_EMULATOR=driver=0 run -1 gpu-kit/bin/gpu-check
  sed -n 's/.*calling init: //p' loaded.* >libraries
  grep -q '/gpu-kit/.*/libopenblas' libraries
  run -1 grep -vE '/gpu-kit/|/(ld-linux|libc\.|libm\.|libemulated_gpu|libboost_context)' libraries
  JEBENA_EMULATOR=driver=0 run -1 gpu-kit/run.sh --small true --parts compare
  [[ $output == *'there is no NVIDIA driver'*'these parts failed: compare'* ]]

  gpu-kit/run.sh --small true --parts 'compare speed' --precisions tf32
  [[ $(grep -c '^ok ' gpu-report/report.txt) == 39 ]]
  grep -E '^mdlstm, .* [0-9]+\.[0-9]+$' gpu-report/report.txt

  # In place of NVIDIA's tool. It runs the program for initcheck, and may find errors or never end.
  mkdir tool
  cat >tool/compute-sanitizer <<'END'
#!/bin/sh
case $2,$FAULT in
  initcheck,) shift 4 && "$@" && echo '========= ERROR SUMMARY: 0 errors' ;;
  memcheck,errors) echo '========= ERROR SUMMARY: 3 errors' && exit 1 ;;
  racecheck,slow) exec sleep 600 ;;
esac
END
  chmod +x tool/compute-sanitizer
  PATH=$PWD/tool:$PATH
  run -0 gpu-kit/run.sh --parts sanitizer
  [[ $output == *"initcheck, without ^training: 27 comparisons passed; 0 errors"* ]]
  FAULT=errors run -1 gpu-kit/run.sh --parts sanitizer
  [[ $output == *'passed; 3 errors'*'these parts failed: sanitizer'* ]]
  FAULT=slow run -1 gpu-kit/run.sh --parts sanitizer --sanitizer-seconds 1
  [[ $output == *'racecheck was stopped'*'these parts failed: sanitizer'* ]]
}

@test "Whisper decodes and trains as on the CPU" {
  python3 "$ROOT/tests/support/toy_pretrained.py" whisper toy
  jebena-import toy bundle
  letter-init --pretrained=toy --head=whisper --language=en 0.mdl
  for wish in no yes; do
    jebena-transcribe --use-gpu=$wish --format=ctm bundle "$TOY/dev/u2-03.wav" >ctm.$wish
    letter-train --use-gpu=$wish --precision=fp32 --optimizer=sgd --learning-rate=0.1 --max-updates=2 0.mdl "$TOY/dev" "$TOY/dev" $wish 2>&1 |
      sed -n 's/.*best model.*dev loss \([0-9.]*\).*/\1/p' >loss.$wish
  done
  texts_near ctm.{no,yes} 0.021
  texts_near loss.{no,yes} 1e-3
}
