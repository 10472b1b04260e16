#!/usr/bin/env bash
# Copies a data directory with its speakers cut into smaller ones, so that i-vectors see more variety.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage="Usage: modify_speaker_info.sh [options] <data-dir> <out-dir>
  --utts-per-spk-max N           A new speaker ends after this many utterances,
  --seconds-per-spk-max X        or once it has this many seconds (needs utt2dur)
  --respect-speaker-info false   Let a new speaker span several old ones"
utts_per_spk_max=-1
seconds_per_spk_max=-1.0
respect_speaker_info=true
. parse_options.sh
(($# == 2)) || die "$usage"

exec divide-speakers --print-args=false --utts-per-spk-max="$utts_per_spk_max" \
  --seconds-per-spk-max="$seconds_per_spk_max" --respect-speaker-info="$respect_speaker_info" "$@"
