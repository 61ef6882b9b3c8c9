package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ablate/internal/checkpoints"
	"ablate/internal/lazy"
	"ablate/internal/protocol"
)

// guard stands between the scheduler and the workers that have joined, whose words become paths, keys and task queues.
// It refuses nothing that `ablate worker` sends.
type guard struct{ protocol.Scheduler }

var (
	claimKey   = lazy.Regexp(`^[\w-]{8,64}$`)
	workerName = lazy.Regexp(`^\PC{1,200}$`)
)

func (g guard) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	if !claimKey().MatchString(claim.Key) || !workerName().MatchString(claim.Worker) {
		return protocol.Assignment{}, fmt.Errorf("no worker %.200q makes a claim %.64q", claim.Worker, claim.Key)
	}
	return g.Scheduler.Claim(ctx, claim)
}

func (g guard) Commit(ctx context.Context, batch protocol.Batch) (protocol.Verdict, error) {
	for _, c := range batch.Checkpoints {
		if !strings.HasPrefix(c.Key, batch.Trial+"/") || !strings.HasSuffix(c.Key, checkpoints.Suffix(batch.Claim)) {
			return "", fmt.Errorf("the checkpoint %.200q is not this attempt's", c.Key)
		}
	}
	batch.Texts = slices.DeleteFunc(batch.Texts, func(t protocol.Text) bool { return !json.Valid([]byte(t.Value)) })
	return g.Scheduler.Commit(ctx, batch)
}

func (g guard) Keep(ctx context.Context, f protocol.Files) error {
	writer := f.Attempt
	if f.FromHome {
		writer--
	}
	if f.Archive != "" && f.Archive != checkpoints.FilesKey(f.Trial, writer, f.Claim) {
		return fmt.Errorf("the archive %.200q is not this attempt's", f.Archive)
	}
	return g.Scheduler.Keep(ctx, f)
}
