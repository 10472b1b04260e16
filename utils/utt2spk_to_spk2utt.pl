#!/usr/bin/env bash
# Prints the spk2utt of an utt2spk. The name is the one that Kaldi's recipes call.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec invert-speakers --print-args=false "$@"
