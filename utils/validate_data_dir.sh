#!/usr/bin/env bash
# Checks a data directory; --help has the options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec validate-data-dir --print-args=false "$@"
