#!/usr/bin/env bash
# The kit's one script: tests and times a GPU, and writes a report.
set -euo pipefail
. "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../utils/common.sh"
. "$JEBENA_ROOT/tests/gpu_kit/speed.sh"

usage="Tests and times this machine's GPU, and writes WORK/report.txt. Fails if any part does.
Usage: run.sh [options] [-- OPTION...]
The options after -- go to the demo.
  --parts LIST        Of these (all):
                        compare     every operation and a short training of each system, against the CPU
                        sanitizer   most of that under compute-sanitizer, where that is on the PATH
                        speed       each benchmark, beside PyTorch where python3 has it
                        whisper     fine-tuning Whisper-small, beside transformers where python3 has it
                        demo        trains and decodes 24 minutes of speech
  --precisions LIST   For the timings: of fp32, tf32 and bf16 (all)
  --sanitizer-seconds N
                      After so long that part is stopped, and fails (480)
  --small true        Tiny sizes, for an emulated GPU; the times mean nothing, and any WER passes
  --work DIR          For the report and the logs (gpu-report)"
parts="compare sanitizer speed whisper demo" precisions="fp32 tf32 bf16" sanitizer_seconds=480 small=false work=gpu-report
. parse_options.sh
demo_options=("$@")
for part in $parts; do [[ $part =~ ^(compare|sanitizer|speed|whisper|demo)$ ]] || die "there is no part '$part'"; done
workloads=$JEBENA_ROOT/workloads
sizes=()
if $small; then sizes=(--large=false); fi

# A machine that was set up for PyTorch may have cuBLAS only among Python's packages.
find_cublas() {
  local folder
  [[ $(gpu-check --compare=false --seconds=0 2>&1) == *cuBLAS* ]] || return 0
  while read -r folder; do
    LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} gpu-check --compare=false --seconds=0 &>/dev/null || continue
    export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    echo "cuBLAS is that of $folder"
    return
  done < <(python3 -c 'import glob, os, sys
for path in sys.path:
    for file in glob.glob(glob.escape(path) + "/nvidia/*/lib/libcublas.so.*"):
        print(os.path.dirname(file))' 2>/dev/null)
}

describe_machine() {
  echo "$(jebena --version), $(date -u +%F)"
  echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores; $(uname -sr)"
  if command -v nvidia-smi >/dev/null; then nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader; fi
}

part_compare() { gpu-check --print-args=false --seconds=0 "${sizes[@]}" 2>&1 | grep -v '^LOG'; }

# docs/contributing/gpu.md says why a tool leaves those comparisons out.
part_sanitizer() {
  local -A ids omitted=([memcheck]='^training.*bf16' [initcheck]='^training' [racecheck]='^training')
  local tools=(memcheck initcheck synccheck racecheck) tool status failed=0
  for tool in "${tools[@]}"; do
    JEBENA_GPU_SPOIL_RESULTS=1 timeout --kill-after 10 "$sanitizer_seconds" compute-sanitizer --tool "$tool" --error-exitcode 1 \
      gpu-check --large=false --seconds=0 --omit="${omitted[$tool]:-^$}" &>"$tool.log" &
    ids[$tool]=$!
  done
  for tool in "${tools[@]}"; do
    status=0
    wait "${ids[$tool]}" || status=$? failed=1
    echo "$tool${omitted[$tool]:+, without ${omitted[$tool]}}: $(grep -c '^ok ' "$tool.log") comparisons passed;" \
      "$(sed -n 's/^=* .* SUMMARY: //p' "$tool.log")"
    ((status != 124 && status != 137)) || echo "$tool was stopped; --sanitizer-seconds gives it longer"
  done
  return $failed
}

part_demo() {
  rm -rf demo
  "$JEBENA_ROOT/egs/prompts/run.sh" --corpus "$workloads/prompts" --work demo --use-gpu true "${demo_options[@]}" &>demo.log ||
    { tail -n 20 demo.log && return 1; }
  grep -h 'Running on' demo/exp/chain/tdnnf/log/train.0.1.log
  grep 'final.mdl: objective' demo.log
  cat demo/RESULTS
  $small || awk 'END { exit $2 > 20 }' demo/RESULTS || die "the network's WER is over 20; on a CPU it is about 12"
}

obstacle_to() {
  case $1 in
    sanitizer) command -v compute-sanitizer >/dev/null || echo "compute-sanitizer is not on the PATH" ;;
    whisper) { ! $small && has_python_package transformers; } || echo "it needs python3 with transformers, and a real GPU" ;;
  esac
}

run_parts() {
  local part obstacle started status failed=()
  describe_machine
  find_cublas
  for part in $parts; do
    printf '\n== %s\n' "$part"
    obstacle=$(obstacle_to "$part")
    [[ -z $obstacle ]] || { echo "== $part NOT RUN: $obstacle" && continue; }
    started=$SECONDS
    # Under 'if' or '||', bash would go on after a command of the part had failed.
    "part_$part" &
    status=passed
    wait $! || status=FAILED failed+=("$part")
    echo "== $part $status in $(duration $((SECONDS - started)))"
  done
  ((${#failed[@]} == 0)) || die "these parts failed: ${failed[*]}; the logs are in $PWD"
}

mkdir -p "$work"
cd "$work"
run_parts 2>&1 | tee report.txt
say "no part failed; the report is $PWD/report.txt"
