#!/bin/bash
# Prints how a coordinator does under many trials, with the embedded server and with Temporal on PostgreSQL:
#
#   bench/engine.sh PYTHON [ABLATE]
#
# PYTHON has ray and optuna. It needs root, for a network of its own with only loopback, and postgres and temporal on PATH.
# SERVERS and PARTS choose columns and rows, and WINDOW how long each steady state is watched.
set -euo pipefail

if [ "${1-}" != --inside ]; then
	: "${1:?usage: bench/engine.sh PYTHON [ABLATE]}"
	exec unshare --net "$0" --inside "$@"
fi
python=$2
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
chmod 755 "$scratch"
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
ip link set lo up
PATH=$scratch:$PATH
build() { command -v "$1" >/dev/null || go build -C "$repository" -ldflags='-s -w' -o "$scratch/$1" "$2"; }
ablate=${3:-$scratch/ablate}
[ -e "$ablate" ] || go build -C "$repository" -o "$ablate" ./cmd/ablate
build engine-bench ./bench/engine

start_temporal() {
	build temporal-server go.temporal.io/server/cmd/server
	build temporal-sql-tool go.temporal.io/server/cmd/tools/sql
	local nobody=(setpriv --clear-groups --reuid=65534 --regid=65534 env --chdir=/)
	install -d -o 65534 "$scratch/postgres"
	"${nobody[@]}" initdb --no-sync --username temporal --auth trust "$scratch/postgres"
	"${nobody[@]}" postgres -D "$scratch/postgres" -c unix_socket_directories= &
	until pg_isready --host 127.0.0.1; do sleep 0.2; done
	SQL_PLUGIN=postgres12 SQL_HOST=127.0.0.1 SQL_PORT=5432 SQL_USER=temporal SQL_PASSWORD=none "$repository/deploy/temporal-schema.sh"
	DB=postgres12 POSTGRES_SEEDS=127.0.0.1 POSTGRES_USER=temporal POSTGRES_PWD=none BIND_ON_IP=127.0.0.1 LOG_LEVEL=error \
		TEMPORAL_VERSION_CHECK_DISABLED=1 DYNAMIC_CONFIG_FILE_PATH=$repository/deploy/temporal.yaml temporal-server start &
	export TEMPORAL_ADDRESS=127.0.0.1:7233 TEMPORAL_NAMESPACE=bench
	"$repository/deploy/temporal-namespace.sh"
}

unset TEMPORAL_ADDRESS
parts=${PARTS:-busy idle trivial simulated removal peers}
for server in ${SERVERS:-embedded postgres relayed}; do
	flags=(-window "${WINDOW:-75s}")
	case $server in
	embedded) echo "The embedded server" ;;
	postgres) echo "Temporal on PostgreSQL, with workers that call the coordinator directly" ;;
	relayed) echo "Temporal on PostgreSQL, with workers that reach only Temporal" && flags+=(-relayed) ;;
	esac
	[ "$server" = embedded ] || [ -n "${TEMPORAL_ADDRESS-}" ] || start_temporal >"$scratch/log" 2>&1
	# shellcheck disable=SC2086
	[ "$parts" = peers ] || engine-bench "${flags[@]}" "$ablate" ${parts/peers/}
done
if [[ $parts = *peers* ]]; then
	for peer in ray optuna; do
		"$python" -B "$repository/bench/peer/sweep_bench.py" $peer 1000 2 2>/dev/null |
			sed -n "s/.*\"trials_per_s\": \([0-9.]*\).*/Trivial trials a second, $peer: \1/p"
	done
fi
