#!/usr/bin/env bash
# The program int2sym, under the name that Kaldi's scripts use.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

exec int2sym --print-args=false "$@"
