#!/bin/sh
# Installs the Node.js clients, and a Node.js that can run them, in the folder given.
# What is already there is kept.
set -eu
mkdir -p "$1"
cd "$1"

is_recent() {
	"$1" -e 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)' 2>/dev/null
}

if ! is_recent node/bin/node; then
	rm -rf node
	if is_recent node; then
		mkdir -p node/bin
		ln -s "$(node -p process.execPath)" node/bin/node
	elif command -v micromamba >/dev/null; then
		echo "Installing Node.js 26"
		micromamba create --yes --quiet --prefix "$PWD/node" --channel conda-forge nodejs=26
	else
		echo "The clients need Node.js 26 or later, with npm. Put it on PATH, or install micromamba to have it fetched." >&2
		exit 1
	fi
fi
PATH=$PWD/node/bin:$PATH

# Each client has its own folder, as their dependencies conflict.
install() {
	[ "$(cat "$1/installed" 2>/dev/null)" != "$2" ] || return 0
	echo "Installing $2"
	npm install --ignore-scripts --no-audit --no-fund --loglevel=error --prefix "$1" "$2"
	echo "$2" >"$1/installed"
}

install jsforce jsforce@3.13.4
install sfdmu sfdmu@3.7.19
install cli @salesforce/cli@2.150.6
