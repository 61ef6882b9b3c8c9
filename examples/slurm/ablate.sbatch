#!/bin/bash
# Runs ablate in a SLURM job that checkpoints and requeues itself before its time is up. It needs neither
# root nor Docker: only the ablate binary on PATH.
#
#   sbatch ablate.sbatch run sweep.yaml                        a whole sweep on one node, with nothing else running
#   sbatch --array=1-8 ablate.sbatch worker --exit-when-idle   eight workers; export ABLATE_JOIN first
#
#SBATCH --job-name=ablate
#SBATCH --nodes=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

out_of_time=false
trap 'out_of_time=true; kill -TERM "$ablate"' USR1
trap 'kill -TERM "$ablate"' TERM # scancel, or preemption, after which SLURM itself requeues

ablate "$@" &
ablate=$!
while kill -0 "$ablate" 2>/dev/null; do
	wait "$ablate" # a signal ends this early
done
wait "$ablate"
status=$?

if $out_of_time; then
	# One task of an array has the array's own id as SLURM_JOB_ID, which would requeue them all.
	job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
	exec scontrol requeue "${job:-$SLURM_JOB_ID}"
fi
exit "$status"
