# One run at a time in a folder, and no part of a run left behind it. Sourced after common.sh.
# shellcheck shell=bash

# lock_folder FOLDER LOCK_FILE: dies if another run has the folder. Whatever this script starts holds the lock
# too, and is told to stop when the script ends, even if that is by SIGKILL.
lock_folder() {
  local descriptor owner
  exec {descriptor}>>"$2"
  if ! flock --wait 2 "$descriptor"; then
    owner=$(<"$2")
    [[ ! -e /proc/${owner%% *} && $owner == *" on $HOSTNAME" ]] || die "another run, process $owner, is using $1"
    say "waiting for the jobs of an earlier run to save their work"
    flock --wait 90 "$descriptor" || die "jobs of an earlier run, process $owner, are still using $1"
  fi
  echo "$$ on $HOSTNAME" >"$2"

  # Descendants are known by a mark in their environment, which outlasts their parents.
  local mark=JEBENA_RUN_$$=$RANDOM$RANDOM
  (
    trap '' INT HUP TERM # A kill by name reaches this copy of the script too.
    tail --pid=$$ --sleep-interval=0.2 --follow /dev/null
    grep --files-with-matches --null-data --line-regexp "$mark" /proc/[0-9]*/environ | cut -d/ -f3 | xargs -r kill
  ) </dev/null &>/dev/null {descriptor}>&- &
  disown
  export "${mark?}"
}
