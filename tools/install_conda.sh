#!/usr/bin/env bash
# install_conda.sh DIR PROGRAM PACKAGE...: installs packages of conda-forge into DIR, unless it has bin/PROGRAM.
# They are the tests' peers and a linter; the product uses none.
set -euo pipefail

(($# >= 3)) || { echo "Usage: install_conda.sh DIR PROGRAM PACKAGE..." >&2 && exit 1; }
target=$(realpath -m "$1")
if [[ -f $target/.unfinished ]]; then rm -r "$target"; fi
if [[ -x $target/bin/$2 ]]; then exit 0; fi
if [[ -e $target ]]; then
  echo "$target exists but holds no bin/$2; name a new folder" >&2
  exit 1
fi
if ! command -v micromamba >/dev/null; then
  echo "Installing ${*:3} needs micromamba on the PATH" >&2
  exit 1
fi

echo "Installing ${*:3} from conda-forge into $target"
trap '[[ ! -d $target ]] || touch "$target/.unfinished"' ERR INT TERM
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge "${@:3}"
