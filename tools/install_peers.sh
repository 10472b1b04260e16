#!/usr/bin/env bash
# install_peers.sh DIR: a Python environment with the packages that tests/peers runs. The product uses none.
set -euo pipefail

(($# == 1)) || { echo "Usage: install_peers.sh DIR" >&2 && exit 1; }
tools=$(dirname "${BASH_SOURCE[0]}")
requirements=$tools/../tests/peers/requirements.txt
if cmp -s "$requirements" "$1/installed"; then exit 0; fi

# Lhotse needs PyTorch, and PyPI's would bring gigabytes of CUDA.
torch=${JEBENA_TORCH:-${JEBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jebena}/torch}
"$tools/install_conda.sh" "$torch" tensorboard pytorch-cpu numpy tensorboard
"$torch/bin/python" -m venv --system-site-packages "$1"
"$1/bin/python" -m pip install --quiet --no-compile --requirement "$requirements"
cp "$requirements" "$1/installed"
