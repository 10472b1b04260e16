#!/usr/bin/env bash
# Prints the utt2spk of a spk2utt. The name is the one that Kaldi's recipes call.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec invert-speakers --print-args=false --from-spk2utt "$@"
