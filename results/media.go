package results

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"ablate/results/store"
)

// Medium is a picture or a sound that a trial reported.
type Medium struct {
	Name string `json:"name"`
	Step int64  `json:"step"`
	MIME string `json:"mime"`
}

// Media lists a trial's pictures and sounds, by name and step. The trainer's originals come first.
func (s *Set) Media(ctx context.Context, t *Trial) ([]Medium, error) {
	media := []Medium{}
	var m Medium
	err := each(ctx, s.db.DB(), []any{&m.Name, &m.Step, &m.MIME}, func() { media = append(media, m) },
		`SELECT name, step, mime FROM media WHERE trial = ? AND step <= ? ORDER BY name != 'secret', name, step`, t.key, t.endStep)
	return media, err
}

// ErrNoMedium is the error for a picture or sound that the trial has not reported.
var ErrNoMedium = errors.New("no such picture or sound")

// Content reads the latest picture or sound of that name up to a step.
func (s *Set) Content(ctx context.Context, t *Trial, name string, step int64) (m Medium, content []byte, err error) {
	err = s.db.DB().QueryRowContext(ctx, `SELECT name, step, mime, bytes FROM media
		WHERE trial = ? AND name = ? AND step <= ? ORDER BY step DESC LIMIT 1`, t.key, name, min(step, t.endStep)).
		Scan(&m.Name, &m.Step, &m.MIME, &content)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoMedium
	}
	return m, content, err
}

// ShownStep is the step that the trial's values are from.
func (t *Trial) ShownStep() int64 {
	if step, ok := t.Metrics[BestStep]; ok {
		return int64(step)
	}
	return t.endStep
}

// Robustness reads the scores of the robustness study, in the order of their shares.
func (s *Set) Robustness(ctx context.Context) (map[*Trial][]store.Robustness, error) {
	byKey, scores := s.byKey(), map[*Trial][]store.Robustness{}
	var key int64
	var r store.Robustness
	err := each(ctx, s.db.DB(), []any{&key, &r.Mode, &r.Share, (*store.Number)(&r.SSIM), (*store.Number)(&r.PSNR)}, func() {
		if t := byKey[key]; t != nil {
			scores[t] = append(scores[t], r)
		}
	}, `SELECT trial, mode, share, ssim, psnr FROM robustness JOIN sweep_trials USING (trial) WHERE sweep = ? ORDER BY share`, s.Key)
	return scores, err
}

// Attempt is one run of a trial's process.
type Attempt struct {
	Number  int       `json:"number"`
	Worker  string    `json:"worker"`
	Device  string    `json:"device"`
	From    int64     `json:"from"` // steps
	To      int64     `json:"to"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Outcome string    `json:"outcome"`
	Error   string    `json:"error"`
	Commit  string    `json:"commit"`
	Command string    `json:"command"`
}

// Attempts lists a trial's attempts, the oldest first.
func (s *Set) Attempts(ctx context.Context, t *Trial) ([]Attempt, error) {
	attempts := []Attempt{}
	var a Attempt
	err := each(ctx, s.db.DB(), []any{&a.Number, &a.Worker, &a.Device, &a.From, &a.To, &a.Started, &a.Seconds, &a.Outcome, &a.Error, &a.Commit, &a.Command},
		func() { attempts = append(attempts, a) },
		`SELECT number, worker, device, first_step, last_step, started, seconds, coalesce(outcome, 'running'), error, git_commit, command
		FROM attempts WHERE trial = ? ORDER BY number`, t.key)
	return attempts, err
}
