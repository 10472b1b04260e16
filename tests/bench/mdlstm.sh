#!/usr/bin/env bash
# Trains the full IAM network on random images, and compares its arithmetic with the CPU's peak rate.
exec "$(dirname "${BASH_SOURCE[0]}")/run.sh" --parts mdlstm "$@"
