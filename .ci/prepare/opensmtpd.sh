#!/usr/bin/env bash
# OpenSMTPD's filter for Rspamd. Installing it would replace Postfix, so it is only unpacked.
set -euo pipefail

target="${XDG_CACHE_HOME:-$HOME/.cache}/hamwise-opensmtpd"
if [ -x "$target/usr/libexec/opensmtpd/filter-rspamd" ]; then exit 0; fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if ! apt-cache show opensmtpd-filter-rspamd >/dev/null 2>&1; then apt-get update -qq; fi
apt-get download -qq opensmtpd-filter-rspamd
mkdir -p "$target"
dpkg -x ./*.deb "$target"
