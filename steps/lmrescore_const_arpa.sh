#!/usr/bin/env bash
# Replaces the language model of a decoding's lattices with a model made by build_const_arpa_lm.sh.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

program=lattice-lmrescore-const-arpa model=G.carpa
. "$JEBENA_ROOT/steps/rescore_common.sh"
