#!/usr/bin/env bash
# split_data.sh DATA N writes DATA/splitN/1 to DATA/splitN/N, always afresh.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec split-data-dir --print-args=false "$@"
