#!/usr/bin/env bash
# Debian 13's Dovecot, unpacked with every library that it needs. Nothing is installed: the tests
# mount this /usr over the machine's own, in a namespace that only that Dovecot sees.
set -euo pipefail

target="${XDG_CACHE_HOME:-$HOME/.cache}/hamwise-dovecot-2.4"
if [ -x "$target/usr/sbin/dovecot" ]; then exit 0; fi

mkdir -p "$(dirname "$target")"
scratch=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The machine's own mirror, with lists and a package state of its own.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
mkdir -p lists/partial cache/archives/partial none
touch status
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD/cache")
"${apt[@]}" update
"${apt[@]}" install --yes --download-only --no-install-recommends \
    dovecot-imapd dovecot-lmtpd dovecot-sieve curl dash coreutils
for package in cache/archives/*.deb; do dpkg -x "$package" unpacked; done
chmod -R ug-s,go+rX unpacked
rm -rf "$target"
mv unpacked "$target"
