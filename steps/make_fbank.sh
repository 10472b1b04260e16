#!/usr/bin/env bash
# Computes the filter-bank features of a data directory; --help has the options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

kind=fbank
. "$JEBENA_ROOT/steps/features_common.sh"
