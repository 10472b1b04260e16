#!/usr/bin/env bash
# Triples a data directory with slower and faster copies of its audio.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage="Usage: perturb_data_dir_speed_3way.sh [--speeds 0.9,1.0,1.1] <data-dir> <out-dir>"
speeds=0.9,1.0,1.1
. parse_options.sh
(($# == 2)) || die "$usage"

exec perturb-data-speed --print-args=false "$speeds" "$@"
