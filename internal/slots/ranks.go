package slots

import (
	"slices"
	"strings"
)

// RankVariable reports whether a variable says that its process is one rank of several that a cluster has started.
// That is true of the worker, not of its trials: with SLURM_NTASKS, Lightning starts no ranks and waits for srun's.
// Those that describe the job, such as SLURM_JOB_ID and SLURM_TMPDIR, are not among them.
func RankVariable(name string) bool {
	if slurm, ok := strings.CutPrefix(name, "SLURM_"); ok {
		return strings.HasPrefix(slurm, "NTASKS") || strings.HasPrefix(slurm, "STEP") ||
			slices.Contains([]string{"NPROCS", "PROCID", "LOCALID", "NODEID", "GTIDS", "TASKS_PER_NODE", "NNODES"}, slurm)
	}
	return strings.HasPrefix(name, "PMI_") || strings.HasPrefix(name, "PMIX_") && !strings.HasPrefix(name, "PMIX_MCA_") || strings.HasPrefix(name, "OMPI_COMM_WORLD_")
}
