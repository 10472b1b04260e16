#!/usr/bin/env bash
# combine_data.sh OUT DATA... joins data directories.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
exec combine-data-dirs --print-args=false "$@"
