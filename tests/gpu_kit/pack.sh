#!/usr/bin/env bash
# Makes the archive that tests a GPU on a machine which has nothing but the driver and cuBLAS.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: pack.sh [options] BUILD_FOLDER ARCHIVE
The archive's name chooses its compression, as for tar. The chain workload comes from ../shared or \$JEBENA_SHARED.
  --corpus DIR   The demo's corpus, as for egs/prompts/run.sh; by default it is downloaded into BUILD_FOLDER"
corpus=
. parse_options.sh
(($# == 2)) || die "$usage"
build=$(absolute "$1") archive=$(absolute "$2")
shared=${JEBENA_SHARED:-$JEBENA_ROOT/../shared}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
kit=$scratch/gpu-kit

add_programs() {
  cmake --install "$build" --prefix "$scratch/prefix" --strip >/dev/null
  mv "$scratch/prefix/libexec/jebena" "$kit"
  # The workloads are WAV files, and the decoders' libraries would double the size.
  rm "$kit"/lib/libjebena_{ffmpeg,tiff}.so
  strip -o "$kit/bin/gpu-check" "$build/gpu-check"
  mkdir -p "$kit/tests/bench" "$kit/tests/gpu_kit"
  cp "$JEBENA_ROOT"/tests/bench/pytorch_*.py "$kit/tests/bench"
  cp "$JEBENA_ROOT"/tests/gpu_kit/{run,speed}.sh "$kit/tests/gpu_kit"
  ln -s tests/gpu_kit/run.sh "$kit/run.sh"
}

# Each finds the others beside it. In LD_LIBRARY_PATH they would shadow those of the machine's own programs too.
add_libraries() {
  local libraries library
  patchelf --set-rpath "\$ORIGIN/../lib" "$kit/bin/gpu-check"
  libraries=$(ldd "$kit"/bin/* "$kit"/lib/* |
    sed -n '/^\tlib\(c\|m\|dl\|rt\|pthread\|mvec\|jebena_.*\)\.so/d; /not found/q1; s/^\t.* => \(.*\) (0x.*/\1/p' | sort -u)
  while read -r library; do
    cp -L "$library" "$kit/lib"
    patchelf --set-rpath "\$ORIGIN" "$kit/lib/${library##*/}"
  done <<<"$libraries"
}

add_workloads() {
  if [[ -z $corpus ]]; then
    "$JEBENA_ROOT/egs/prompts/run.sh" --work "$build/gpu-kit-corpus" --stop-stage 0 >/dev/null
    corpus=$build/gpu-kit-corpus/downloads/prompts
  fi
  mkdir -p "$kit/workloads/prompts"
  (cd "$corpus" && cp -r --parents usr/share/{asterisk/sounds/en_US_f_Allison,doc,pocketsphinx/model/en-us/cmudict-en-us.dict} \
    "$kit/workloads/prompts")
  if [[ -d $shared/bench/chain ]]; then
    cp -r --no-preserve=mode "$shared/bench/chain" "$kit/workloads"
  else
    say "$shared/bench/chain is missing, so the kit will time the chain network only on a made-up graph"
  fi
}

add_programs
add_libraries
add_workloads
XZ_OPT=${XZ_OPT:--6 -T0} tar -caf "$scratch/${archive##*/}" --owner=0 --group=0 -C "$scratch" gpu-kit
mv "$scratch/${archive##*/}" "$archive"
say "wrote $archive, of $(($(stat --format=%s "$archive") / 1000000)) MB; unpack it where the GPU is, and run gpu-kit/run.sh"
