# For the tests of the job runners.
# shellcheck shell=bash

# eventually COMMAND...: succeeds as soon as the command does, within twenty seconds.
eventually() {
  for _ in {1..400}; do
    if "$@"; then return; fi
    sleep 0.05
  done
  false
}

has_ended() { [[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]; }
