#!/bin/sh
# Creates TEMPORAL_NAMESPACE at TEMPORAL_ADDRESS unless it is there, and waits until it can be used.
# Results live in results.db, so closed workflows are kept for only an hour.
set -eu

ask() { temporal "$@" --address "$TEMPORAL_ADDRESS" --namespace "$TEMPORAL_NAMESPACE"; }

for _ in $(seq 60); do
	if ask workflow count >/dev/null 2>&1; then
		exit 0
	fi
	ask operator namespace describe >/dev/null 2>&1 || ask operator namespace create --retention 1h || true
	sleep 1
done
echo "the namespace $TEMPORAL_NAMESPACE is not usable at $TEMPORAL_ADDRESS" >&2
exit 1
