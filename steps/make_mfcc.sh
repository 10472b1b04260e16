#!/usr/bin/env bash
# Computes the MFCCs of a data directory; --help has the options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

kind=mfcc
. "$JEBENA_ROOT/steps/features_common.sh"
