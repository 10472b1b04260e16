#!/usr/bin/env bash
# Replaces the language model of a decoding's lattices with a grammar FST.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

program=lattice-lmrescore model=G.fst
. "$JEBENA_ROOT/steps/rescore_common.sh"
