# One run at a time in a folder, and no part of a run left behind it. Sourced after common.sh.
# shellcheck shell=bash

# A lock for file systems that have none: a link, which only one run can make, to the name of its owner. That keeps it
# fresh, so that other machines can tell one that was left behind.
# lock_by_link FOLDER LINK
lock_by_link() {
  local owner beat
  until ln -s "$$ on $HOSTNAME" "$2" 2>/dev/null; do
    owner=$(readlink "$2") || die "cannot lock $1: its file system has neither locks nor links"
    [[ $owner != *" on $HOSTNAME" || ! -e /proc/${owner%% *} ]] || die "another run, process $owner, is using $1"
    # Its jobs may still be saving their work.
    beat=$(stat --format=%y "$2" 2>&1) || continue
    sleep "$([[ $owner == *" on $HOSTNAME" ]] && echo 2 || echo 70)"
    if [[ $(stat --format=%y "$2" 2>&1) == "$beat" ]]; then
      rm -f "$2"
    elif [[ -L $2 && $owner != *" on $HOSTNAME" ]]; then
      die "another run, process $owner, is using $1"
    fi
  done
}

# lock_folder FOLDER LOCK_FILE: dies if another run has the folder. Whatever this script starts holds the lock
# too, and is told to stop when the script ends, even if that is by SIGKILL.
lock_folder() {
  local descriptor owner link='' status=0 tries
  exec {descriptor}>>"$2"
  flock --wait 2 "$descriptor" 2>/dev/null || status=$?
  if ((status == 1)); then
    owner=$(<"$2")
    [[ ! -e /proc/${owner%% *} && $owner == *" on $HOSTNAME" ]] || die "another run, process $owner, is using $1"
    say "waiting for the jobs of an earlier run to save their work"
    flock --wait 90 "$descriptor" || die "jobs of an earlier run, process $owner, are still using $1"
  elif ((status != 0)); then
    link=$(absolute "$2.owner")
    lock_by_link "$1" "$link"
  fi
  echo "$$ on $HOSTNAME" >"$2"

  # Descendants are known by a mark in their environment, which outlasts their parents.
  local mark=JEBENA_RUN_$$=$RANDOM$RANDOM
  (
    trap '' INT HUP TERM # A kill by name reaches this copy of the script too.
    marked() { grep --files-with-matches --null-data --line-regexp "$mark" /proc/[0-9]*/environ | cut -d/ -f3 || true; }
    while [[ -n $link && -e /proc/$$ ]]; do touch --no-dereference "$link" && sleep 0.5; done
    tail --pid=$$ --sleep-interval=0.2 --follow /dev/null
    marked | xargs -r kill || true
    [[ -n $link ]] || exit
    for ((tries = 0; tries < 180 && $(marked | wc -l) > 0; tries++)); do touch --no-dereference "$link" && sleep 0.5; done
    if [[ $(readlink "$link") == "$$ on $HOSTNAME" ]]; then rm -f "$link"; fi
  ) </dev/null &>/dev/null {descriptor}>&- &
  disown
  export "${mark?}"
}
