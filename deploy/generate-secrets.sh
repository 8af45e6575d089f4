#!/bin/sh
# Writes the secrets of docker-compose.yml under the given directory. Those that
# exist are kept.
set -eu
umask 077
cd "${1:?usage: generate-secrets DIR}"
mkdir -p hub postgres webdav

# put FILE VALUE: a crash leaves the whole value or no file.
put() {
	[ ! -e "$1" ] || return 0
	printf '%s\n' "$2" >"$1.new"
	sync "$1.new"
	mv "$1.new" "$1"
	sync "${1%/*}"
	echo "generated $1"
}

random_hex() { od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n'; }

put hub/secret-key "$(head -c 32 /dev/urandom | base64)"
put hub/admin-token "$(random_hex)"
put postgres/password "$(random_hex)"
put hub/pgpass "*:*:*:snapkeep:$(cat postgres/password)"
put webdav/password "$(random_hex)"
