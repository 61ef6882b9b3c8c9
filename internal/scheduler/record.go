package scheduler

import (
	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
)

// record stores what a batch holds, and returns its points by metric.
func record(tx *store.Tx, attempt store.Attempt, batch protocol.Batch) (map[string][]sweeps.Point, error) {
	if batch.Start != nil && !batch.Start.Keep {
		if err := tx.Resumed(attempt, store.Checkpoint{Key: batch.Start.From.Key, Step: batch.Start.From.Step}); err != nil {
			return nil, err
		}
	}
	if batch.Start == nil && batch.Step == 0 { // its worker may still be restoring a checkpoint
		batch.Step = attempt.Step
	}
	for _, m := range batch.Moves {
		var err error
		if m.Drop {
			err = tx.Drop(attempt, m.Name, m.After)
		} else {
			err = tx.MoveBack(attempt.Trial, m.Name, m.After, m.By)
		}
		if err != nil {
			return nil, err
		}
	}
	curves := map[string][]sweeps.Point{}
	for _, p := range batch.Points {
		curves[p.Name] = append(curves[p.Name], sweeps.Point{Step: p.Step, Value: float64(p.Value)})
	}
	for name, points := range curves {
		if err := tx.AddPoints(attempt.Trial, name, points); err != nil {
			return nil, err
		}
	}
	for _, m := range batch.Media {
		if err := tx.AddMedia(attempt.Trial, m.Name, m.Step, m.MIME, m.Data); err != nil {
			return nil, err
		}
	}
	for _, t := range batch.Texts {
		if err := tx.AddText(attempt.Trial, t.Name, t.Step, t.Value); err != nil {
			return nil, err
		}
	}
	if len(batch.Log) > 0 {
		if err := tx.AddLog(attempt, batch.Seq, batch.Log); err != nil {
			return nil, err
		}
	}
	for _, c := range batch.Checkpoints {
		if err := tx.AddCheckpoint(attempt.Trial, store.Checkpoint{Key: c.Key, Step: c.Step, Best: c.Best, Counters: c.Counters}); err != nil {
			return nil, err
		}
	}
	if batch.Start == nil && batch.Step == attempt.Step && len(batch.Moves)+len(batch.Points)+len(batch.Texts)+len(batch.Media)+len(batch.Log)+len(batch.Checkpoints) == 0 {
		return curves, nil
	}
	return curves, tx.Advance(attempt, batch.Seq, batch.Step)
}

// discard has the checkpoints of a refused batch removed. If it repeats one that was accepted, they are in use and stay.
func discard(tx *store.Tx, batch protocol.Batch) error {
	for _, c := range batch.Checkpoints {
		if err := tx.Discard(c.Key); err != nil {
			return err
		}
	}
	return nil
}
