#!/bin/sh
# Serves the folder $1 as an S3 store with one bucket, "checkpoints", at 127.0.0.1:8333. More arguments go to weed.
# The keys are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. SeaweedFS's other ports take no key, and one of them,
# for gRPC, is always on the same address as S3. So all stay on loopback.
set -eu
dir=$1
shift
: "${AWS_ACCESS_KEY_ID:?}" "${AWS_SECRET_ACCESS_KEY:?}"

(
	shell() { echo "$1" | timeout 10 weed shell -master=127.0.0.1:9333 2>/dev/null; }
	until shell s3.bucket.list | grep -q checkpoints; do
		kill -0 $$ # ends this loop if the server has ended
		sleep 1
		shell 's3.bucket.create -name checkpoints' || true
	done
) &

exec weed server -dir="$dir" -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0 \
	-filer.localSocket="$dir/filer.sock" -s3.localSocket="$dir/s3.sock" \
	-s3 -s3.iam=false -s3.port.iceberg=0 "$@"
