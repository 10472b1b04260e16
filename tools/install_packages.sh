#!/usr/bin/env bash
# install_packages.sh [--lists] GROUP...: installs those Debian or Ubuntu packages of the groups build, test,
# lint, bench, deb and cluster that are missing. --lists makes sure that apt knows the demo's corpus, which the recipe downloads.
# One with a ? is left out on a release that lacks it.
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build pkg-config libfmt-dev libboost-iostreams-dev libboost-locale-dev libopenblas-dev libhwy-dev libfst-dev
           libavformat-dev libavcodec-dev libswresample-dev libtiff-dev libexif-dev libsentencepiece-dev libpugixml-dev
           libsndfile1-dev libsoxr-dev libkissfft-dev libicu-dev libxxhash-dev zlib1g-dev libpng-dev libjpeg-dev nlohmann-json3-dev curl ca-certificates"
  [test]="libgtest-dev libgmock-dev libboost-context-dev bats sctk? praat? sox ffmpeg libfst-tools python3 python3-numpy libjpeg-turbo-progs patchelf time xz-utils"
  [lint]="clang-format clang-tidy shellcheck"
  [cluster]="slurmctld slurmd slurm-client iproute2 strace"
  [bench]="time"
  [fuzz]="clang libclang-rt-dev"
  [wheel]="python3-venv patchelf"
  [deb]="dpkg-dev file"
)

as_root() {
  if ((EUID == 0)); then
    env DEBIAN_FRONTEND=noninteractive "$@"
  elif command -v sudo >/dev/null; then
    sudo env DEBIAN_FRONTEND=noninteractive "$@"
  else
    echo "This needs root, and there is no sudo. Run it as root, then try again: $*" >&2
    exit 1
  fi
}

packages=()
lists=false
for group; do
  if [[ $group == --lists ]]; then
    lists=true
  else
    read -rd '' -a more <<<"${groups[$group]:?there is no group $group}" || true
    packages+=("${more[@]}")
  fi
done

if ! command -v dpkg-query >/dev/null; then
  ((${#packages[@]} == 0)) || echo "Not Debian or Ubuntu: going on as if the equivalents of these were installed: ${packages[*]}"
  exit 0
fi

# A name counts as installed if another package provides it, as pkgconf does for pkg-config.
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides}\n' |
  sed -n 's/^installed //p' | tr -s ' ,' '\n')
missing=()
for package in "${packages[@]}"; do
  grep -qFx -- "${package%\?}" <<<"$installed" || missing+=("$package")
done

# Debian starts and enables the daemons that it installs, and the tests want only the programs. systemd does
# neither for a masked unit, and the older init asks policy-rc.d.
hold_back_daemons() {
  local unit policy=/usr/sbin/policy-rc.d
  if [[ -d /etc/systemd/system ]]; then
    for unit in slurmctld slurmd munge; do
      grep -qFx "$unit" <<<"$installed" || as_root ln -sf /dev/null "/etc/systemd/system/$unit.service"
    done
  fi
  [[ ! -e $policy ]] || return 0
  trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
  printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
}

# Leaves out the optional packages that apt does not know.
keep_available() {
  local wanted=("${missing[@]}")
  missing=()
  for package in "${wanted[@]}"; do
    [[ $package == *\? && $(apt-cache policy "${package%\?}") != *'Candidate: '[0-9]* ]] || missing+=("${package%\?}")
  done
}

# Alone, they are not worth fetching the lists for.
if ! printf '%s\n' "${missing[@]}" | grep -q '[^?]$'; then keep_available; fi
if ((${#missing[@]} > 0)); then
  if [[ ${missing[*]} == *slurm* ]]; then hold_back_daemons; fi
  as_root apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand" >&2
  keep_available
  echo "Installing ${missing[*]}"
  as_root apt-get install -qq -y --no-install-recommends "${missing[@]}"
elif $lists && ! apt-cache show asterisk-core-sounds-en-wav &>/dev/null; then
  as_root apt-get update -qq
fi
