#!/bin/sh
# Creates TEMPORAL_NAMESPACE at TEMPORAL_ADDRESS unless it is there, and waits until it can be used.
# Results live in results.db, so closed workflows are kept only as briefly as Temporal allows.
set -eu

for _ in $(seq 60); do
	if temporal workflow count >/dev/null 2>&1; then
		exit 0
	fi
	temporal operator namespace describe >/dev/null 2>&1 || temporal operator namespace create --retention 1h || true
	sleep 1
done
echo "the namespace $TEMPORAL_NAMESPACE is not usable at $TEMPORAL_ADDRESS" >&2
exit 1
