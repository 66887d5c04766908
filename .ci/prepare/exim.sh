#!/usr/bin/env bash
# Debian's Exim and Postfix packages exclude each other, so Exim is unpacked and not installed.
set -euo pipefail

target="${XDG_CACHE_HOME:-$HOME/.cache}/hamwise-exim"
if [ -x "$target/usr/sbin/exim4" ]; then exit 0; fi

mkdir -p "$(dirname "$target")"
scratch=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if ! apt-cache show exim4-daemon-heavy >/dev/null 2>&1; then apt-get update -qq; fi
# Only the heavy build has the `spam` condition. Of what it needs, take the missing libraries.
# libnss-wrapper gives Exim the account that it insists on, without adding one to the machine.
libraries=$(apt-get install --simulate --no-install-recommends exim4-daemon-heavy |
    awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
# shellcheck disable=SC2086
apt-get download -qq exim4-daemon-heavy libnss-wrapper $libraries
for package in ./*.deb; do dpkg -x "$package" unpacked; done
chmod -R u-s,go+rX unpacked
rm -rf "$target"
mv unpacked "$target"
