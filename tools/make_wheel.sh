#!/usr/bin/env bash
# make_wheel.sh DIR: a wheel that holds every library that it needs but FFmpeg's, which are large and optional.
set -euo pipefail

(($# == 1)) || { echo "Usage: make_wheel.sh DIR" >&2 && exit 1; }
root=$(dirname "${BASH_SOURCE[0]}")/..
dir=$(realpath -m "$1")
[[ -x $dir/tools/bin/auditwheel ]] || { python3 -m venv "$dir/tools" && "$dir/tools/bin/pip" install --quiet auditwheel patchelf; }
rm -f "$dir"/{plain/,}jebena-*.whl
"$dir/tools/bin/pip" wheel --quiet --no-deps --wheel-dir "$dir/plain" --config-settings=build-dir="$dir/objects" "$root"
PATH=$dir/tools/bin:$PATH auditwheel repair --wheel-dir "$dir" --exclude 'libav*' --exclude 'libswresample*' "$dir"/plain/jebena-*.whl
