#!/usr/bin/env bash
# install_kaldi.sh DIR: installs conda-forge's Kaldi, unless DIR has it. With JEBENA_KALDI=DIR, the tests and
# benchmarks compare against it; nothing else uses it.
exec "$(dirname "${BASH_SOURCE[0]}")/install_conda.sh" "${1:?Usage: install_kaldi.sh DIR}" copy-feats 'kaldi=5.5.1172=cpu*'
