#!/bin/sh
# Writes random passwords for compose.temporal.yml to .env, beside docker-compose.yml, unless that file has them already.
set -eu
cd "$(dirname "$0")/.."
umask 077
for name in POSTGRES_PASSWORD S3_SECRET; do
	grep -qs "^$name=" .env || printf '\n%s=%s\n' "$name" "$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" >>.env
done
