package store

import "context"

// Interrupted gives the ids of the trials that are stored as running, although their processes were killed.
// The next coordinator queues them again, and until then readers show them as queued.
func (db *DB) Interrupted(ctx context.Context) (map[string]bool, error) {
	if db.Killed == nil {
		return nil, nil
	}
	running, err := db.RunningAttempts(ctx)
	if err != nil || len(running) == 0 {
		return nil, err
	}
	ids := map[string]bool{}
	for _, a := range db.Killed(running) {
		ids[a.ID] = true
	}
	return ids, nil
}
