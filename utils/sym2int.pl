#!/usr/bin/env bash
# The program sym2int, under the name that Kaldi's scripts use.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

exec sym2int --print-args=false "$@"
