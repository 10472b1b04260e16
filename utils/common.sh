# Sourced first by every script: finds our programs and fixes the locale.
# shellcheck shell=bash

JEBENA_ROOT=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# An installation has programs of its own.
if [[ -f $JEBENA_ROOT/programs.txt ]]; then JEBENA_BIN=$JEBENA_ROOT/bin; fi
JEBENA_BIN=${JEBENA_BIN:-$JEBENA_ROOT/build/bin}
if [[ $PATH != "$JEBENA_BIN:$JEBENA_ROOT/utils:$JEBENA_ROOT/steps:"* ]]; then
  PATH=$JEBENA_BIN:$JEBENA_ROOT/utils:$JEBENA_ROOT/steps:$PATH
fi
# Tables are sorted by bytes, and OpenBLAS must not start threads of its own.
export JEBENA_ROOT JEBENA_BIN PATH LC_ALL=C OPENBLAS_NUM_THREADS=1

# say TEXT...: a line of progress.
say() { printf '%s: %s\n' "${0##*/}" "$*"; }

# show_progress DONE TOTAL TEXT: on a terminal the line has a bar. It stays, as the job runner draws its own below.
show_progress() {
  local bar=''
  if [[ -t 1 ]]; then
    printf -v bar '%*s' $((10 * $1 / $2)) ''
    printf -v bar '[%-10s] ' "${bar// /#}"
  fi
  say "$bar$3"
}

# duration SECONDS: such as 3m05s or 2h10m.
duration() {
  if (($1 < 3600)); then printf '%dm%02ds' $(($1 / 60)) $(($1 % 60)); else printf '%dh%02dm' $(($1 / 3600)) $(($1 / 60 % 60)); fi
}

# setting_changes OLD NEW: a line for each name whose value differs between two files of names and values.
setting_changes() {
  awk '{ name = $1; sub(/^[^ ]* ?/, ""); names[name] } FILENAME == ARGV[1] { old[name] = $0; next } { new[name] = $0 }
    END { for (name in names) if (old[name] != new[name]) print "  " name ": was \"" old[name] "\", is \"" new[name] "\"" }
  ' "$1" "$2" | sort
}

# die TEXT...: ends the script with an error.
die() {
  printf '%s: error: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# q PATH: the path as the command inside a specifier must spell it: "ark:gunzip -c $(q "$dir/ali.gz") |".
q() {
  if [[ $1 =~ ^[A-Za-z0-9_+=:,./@%-]+$ ]]; then printf '%s' "$1"; else printf "'%s'" "${1//\'/\'\\\'\'}"; fi
}

# submit [OPTION...] LOG COMMAND...: runs jobs with $cmd. Of the command's words, only |, > and && mean anything to the
# shell, so a path may hold any character.
# shellcheck disable=SC2154
submit() {
  local runner=$cmd
  # Starting run.pl's shell would take longer than many a job.
  if [[ $cmd == run.pl ]]; then runner=run-jobs; fi
  JEBENA_PLAIN_WORDS=1 $runner "$@"
}

# ask_for_cores ARRAY: adds to the launcher's options for a training job. Slurm would give it a single core, which
# its trainer and its readers would share.
ask_for_cores() {
  local -n launch_options=$1
  if [[ $cmd == *slurm.pl* && $cmd != *--num[-_]threads* ]]; then launch_options+=(--num-threads 4); fi
}

# need_files FILE...: dies unless all exist.
need_files() {
  local file
  for file; do [[ -e $file ]] || die "$file is missing"; done
}

# check_settings PATH...: the steps put these small files of a model's, a lang or a data folder into commands and
# arithmetic, and the folder may be somebody else's. A decoding's model lies in the folder above it.
check_settings() {
  local path file
  for path; do
    [[ -d $path || $path == */* ]] || continue
    for file in {"$path","${path%/*}"}/{num_jobs,frame_subsampling_factor,{cmvn,delta,splice}_opts} \
      "$path"/{frame_shift,ivector_period,typical_lengths,oov.int,phones/*.csl,{,egs/}info/{num_archives,ivector_dim,archive_sizes}}; do
      [[ -f $file && $(<"$file") == *[!-A-Za-z0-9_=.,:+/[:space:]]* ]] || continue
      die "$file holds more than numbers and options, which a shell might run; mend it"
    done
  done
}

# replace FILE: standard input becomes the file, all at once.
replace() { cat >"$1.new" && mv "$1.new" "$1"; }

# unmoved [FILE]: the text, with the work folder's path as it was in the first run there.
unmoved() {
  if [[ -z ${JEBENA_MOVED_FROM:-} ]]; then cat -- "$@" && return; fi
  cat -- "$@" | awk 'BEGIN { now = ENVIRON["JEBENA_MOVED_TO"] "/" }
    { for (rest = $0; at = index(rest, now); rest = substr(rest, at + length(now)))
        printf "%s%s/", substr(rest, 1, at - 1), ENVIRON["JEBENA_MOVED_FROM"]
      print rest }'
}

# absolute PATH: the path from the root. It need not exist, and links stay as they are.
absolute() { realpath --canonicalize-missing --no-symlinks -- "$1"; }

[[ -d $JEBENA_BIN ]] || die "$JEBENA_BIN is missing; run 'make build' in $JEBENA_ROOT"
