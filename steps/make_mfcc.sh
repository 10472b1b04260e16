#!/usr/bin/env bash
# Computes the MFCCs of a data directory; --help has the options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"
exec make_features.sh mfcc "$@"
