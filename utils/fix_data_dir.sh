#!/usr/bin/env bash
# Sorts a data directory and drops its incomplete utterances, keeping the old files.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec fix-data-dir --print-args=false "$@"
