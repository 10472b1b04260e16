#!/usr/bin/env bash
# install_grid_engine.sh FOLDER: unpacks Debian's Grid Engine there, for the tests of queue.pl, which find it through
# JEBENA_GRID_ENGINE. Installing the packages would add a user, two services and a mail server.
set -euo pipefail
folder=${1:?Usage: install_grid_engine.sh FOLDER}
[[ ! -e $folder/complete ]] || exit 0
mkdir -p "$folder"
cd "$folder"
apt-get download -qq -o APT::Sandbox::User="$(id -un)" gridengine-{master,exec,client,common} libjemalloc2 libhwloc15 libmunge2
for package in *.deb; do dpkg --extract "$package" .; done
rm -- *.deb
touch complete
