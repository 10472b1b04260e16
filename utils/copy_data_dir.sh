#!/usr/bin/env bash
# Copies a data directory.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage="Usage: copy_data_dir.sh [options] <data-dir> <out-dir>
  --utt-prefix P      Put P before the ids of utterances and recordings
  --spk-prefix P      Put P before the ids of speakers
  --audio-only true   Leave out the features and their statistics"
utt_prefix=
spk_prefix=
audio_only=false
. parse_options.sh
(($# == 2)) || die "$usage"

exec copy-data-dir --print-args=false --utt-prefix="$utt_prefix" --spk-prefix="$spk_prefix" \
  --audio-only="$audio_only" "$@"
