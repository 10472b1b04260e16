#!/usr/bin/env bash
# Fetches a large file. It has its name only once it is whole and its checksum is right.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage="Usage: download.sh [options] --md5 SUM <url> <file>
What has arrived is kept in <file>.part, and the same command goes on from there.
  --tries N   Give up after so many tries in a row that bring nothing (3)"
md5=
tries=3
. parse_options.sh
[[ $# == 2 && $md5 =~ ^[0-9a-fA-F]{32}$ ]] || die "$usage"
url=$1 file=$2 part=$2.part

is_right() { [[ -f $1 && $(md5sum <"$1") == "${md5,,} "* ]]; }
size() { if [[ -f $part ]]; then stat --format %s "$part"; else echo 0; fi; }

# transfer: adds to the part until the server has sent its end.
transfer() {
  local idle=0 most status meter=(--silent --show-error)
  if [[ -t 2 ]]; then meter=(--progress-bar); fi
  most=$(size)
  while true; do
    status=0
    curl "${meter[@]}" --fail --location --connect-timeout 60 --speed-time 120 --continue-at - --output "$part" \
      --url "$url" || status=$?
    ((status != 0)) || return 0
    if (($(size) > most)); then most=$(size) idle=0; else idle=$((idle + 1)); fi
    if ((status == 33)); then
      say "the server cannot start in the middle, so the download starts again"
      rm "$part"
    elif ((idle >= tries)); then
      die "cannot download $url; the same command goes on from the $(size) bytes that have arrived"
    fi
    sleep "$idle"
  done
}

if is_right "$file"; then exit 0; fi
[[ ! -e $file ]] || die "the MD5 sum of $file is not $md5; remove the file to fetch it again"
mkdir -p "$(dirname "$file")"
if ! is_right "$part"; then
  say "fetching $url$(if [[ -s $part ]]; then echo ", from byte $(size)"; fi)"
  transfer
  if ! is_right "$part"; then
    rm -f "$part"
    die "the MD5 sum of $url is not $md5, so it was removed; try again, or try another server"
  fi
fi
mv "$part" "$file"
