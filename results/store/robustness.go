package store

import "context"

// Robustness is a model's score after a share of the stego spectrogram's frames was zeroed.
type Robustness struct {
	Mode       string  // "block" or "random"
	Share      float64 // 0 to 1
	SSIM, PSNR float64
}

// SaveRobustness replaces a trial's scores. It is safe beside a running coordinator.
func (db *DB) SaveRobustness(trial int64, scores []Robustness) error {
	return db.Update(func(tx *Tx) error {
		tx.do(`DELETE FROM robustness WHERE trial = ?`, trial)
		for _, s := range scores {
			tx.do(`REPLACE INTO robustness VALUES (?, ?, ?, ?, ?)`, trial, s.Mode, s.Share, s.SSIM, s.PSNR)
		}
		return tx.failed
	})
}

// Robustness gives the scores of a sweep's trials by their keys, in the order of shares.
func (db *DB) Robustness(ctx context.Context, sweep int64) (map[int64][]Robustness, error) {
	scores := map[int64][]Robustness{}
	var trial int64
	var r Robustness
	return scores, each(db.query(ctx), []any{&trial, &r.Mode, &r.Share, (*Number)(&r.SSIM), (*Number)(&r.PSNR)},
		func() { scores[trial] = append(scores[trial], r) },
		`SELECT trial, mode, share, ssim, psnr FROM robustness JOIN sweep_trials USING (trial) WHERE sweep = ? ORDER BY share`, sweep)
}
