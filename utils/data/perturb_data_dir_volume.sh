#!/usr/bin/env bash
# Gives each recording of a data directory a random volume, in place.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage="Usage: perturb_data_dir_volume.sh [--scale-low 0.125] [--scale-high 2.0] [--seed 0] <data-dir>"
scale_low=0.125
scale_high=2.0
seed=0
. parse_options.sh
(($# == 1)) || die "$usage"

exec perturb-data-volume --print-args=false --scale-low="$scale_low" --scale-high="$scale_high" --seed="$seed" "$1"
