# What the parts of run.sh share. They run in $work, and each measurement NAME gets a line of NAME.runs a repeat.
# shellcheck shell=bash disable=SC2154

# measure NAME COMMAND...: records the CPU seconds of all its processes, the wall seconds, and the MB of the largest.
measure() {
  env time --format '%U %S %e %M' --output "$1.time" "${@:2}" >"$1.log" 2>&1 || die "$1 failed: $(tail -n 3 "$1.log")"
  awk '{ print $1 + $2, $3, $4 / 1024 }' "$1.time" >>"$1.runs"
}

# also NAME VALUE...: more columns for the latest run.
also() { sed -i "\$s/\$/ ${*:2}/" "$1.runs"; }

# printed NAME KEY: the value that the latest run printed after that word.
printed() { awk -v key="$2" '$1 == key { print $2 }' "$1.log"; }

# median NAME COLUMN
median() { cut -d' ' -f"$2" "$1.runs" | sort -g | awk '{ x[NR] = $1 } END { print x[int((NR + 1) / 2)] }'; }

calculate() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }

# ratio NAME NAME COLUMN
ratio() { calculate "$(median "$1" "$3") / $(median "$2" "$3")"; }

# difference NAME NAME COLUMN [DECIMALS]
difference() { calculate "$(median "$1" "$3") - $(median "$2" "$3")" "${4:-2}"; }

# by_cpu VALUE VALUE: the first on a CPU with bf16 instructions.
by_cpu() { if grep -q 'unning on the .*bf16' peak.log; then echo "$1"; else echo "$2"; fi; }

# gain_of_two WHAT NAME COLUMN: of NAME.2 over NAME.1, as a share of what NAME.left and NAME.right gain together.
gain_of_two() {
  local threads processes
  threads=$(ratio "$2".{1,2} "$3") processes=$(calculate "$(ratio "$2".{1,left} "$3") + $(ratio "$2".{1,right} "$3")")
  target "$1: two threads gain $threads, as a share of two processes' $processes" "$(calculate "$threads / $processes")" ">= 0.9"
}

# heading TITLE COLUMN_TITLE...
heading() { printf '\n%-34s%s\n' "$1" "$(printf ' %10s' "${@:2}")"; }

# show NAME LABEL COLUMN:DECIMALS...
show() {
  local column
  printf '  %-32s' "$2"
  for column in "${@:3}"; do printf " %10.${column#*:}f" "$(median "$1" "${column%:*}")"; done
  echo
}

# target WHAT VALUE CONDITION: such as 'target "speed" 3.1 ">= 2.7"'.
target() {
  local verdict=met
  awk "BEGIN { exit !($2 $3) }" || verdict=MISSED
  printf '  %-76s %8s  %-8s %s\n' "$1" "$2" "$3" $verdict | tee -a targets
}

need_kaldi() { "$JEBENA_ROOT/tools/install_kaldi.sh" "$kaldi"; }

need_torch() { "$JEBENA_ROOT/tools/install_conda.sh" "$torch" transformers pytorch-cpu numpy tensorboard transformers; }

need_shared() { [[ -e $shared/$1 ]] || die "$shared/$1 is missing; JEBENA_SHARED says where the shared folder is"; }

# letter_step NAME THREADS MODEL OPTION...: adds CPU and wall seconds a step, GFLOP/s, the peak, and the share of it.
letter_step() {
  measure "$1" letter-benchmark --num-threads="$2" "${@:4}" "$3"
  also "$1" "$(for key in {cpu,wall}-seconds-per-step {,peak-}gflops-per-core share-of-peak; do printed "$1" "$key"; done | xargs)"
}
