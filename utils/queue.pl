#!/usr/bin/env bash
# Runs jobs through Grid Engine. The name is the one that Kaldi's recipes call; --help has the options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec run-jobs --scheduler grid-engine "$@"
