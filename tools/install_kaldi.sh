#!/usr/bin/env bash
# install_kaldi.sh DIR: installs conda-forge's Kaldi, unless DIR has it. With JEBENA_KALDI=DIR, the tests and
# benchmarks compare against it; nothing else uses it.
set -euo pipefail

target=$(realpath -m "${1:?Usage: install_kaldi.sh DIR}")
if [[ -f $target/.unfinished ]]; then rm -r "$target"; fi
if [[ -x $target/bin/copy-feats ]]; then exit 0; fi
if [[ -e $target ]]; then
  echo "$target exists but holds no Kaldi; name a new folder" >&2
  exit 1
fi
if ! command -v micromamba >/dev/null; then
  echo "Installing Kaldi needs micromamba on the PATH; or set JEBENA_KALDI to a folder with Kaldi's bin/" >&2
  exit 1
fi

echo "Installing Kaldi from conda-forge into $target"
trap '[[ ! -d $target ]] || touch "$target/.unfinished"' ERR INT TERM
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge 'kaldi=5.5.1172=cpu*'
