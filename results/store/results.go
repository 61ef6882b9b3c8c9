package store

import (
	"context"
	"encoding/json"

	"ablate/sweeps"
)

// Result is what a sweep's table shows of one trial.
type Result struct {
	Key           int64
	ID            string
	Label         string
	Configuration string // shared by the trials that differ in their seed alone
	Seed          int64
	State         State
	Paused        bool
	Step, Steps   int64 // Steps is 0 if unknown
	EndStep       int64 // where this sweep stopped or cancelled it, else the largest int64. Another may have taken it further
	Error         string
	Digest        Digest
	RawParams     json.RawMessage
	RawPublished  []byte
	Metrics       map[string]float64 // the last value of each
	RawSettings   []byte             // those that its program resolved, as a JSON object; nil if it gave none
	AsksForBest   bool               // its program wants the best value of the sweep's metric to score it
	Usage         sweeps.Usage       // over all attempts
	Provenance
}

// Provenance says where a trial's results came from, by its latest attempt.
type Provenance struct {
	Version  string // of a built-in workload
	Code     string // a command's fingerprint; several joined by + if the trial went on under other code
	Commit   string // git's, with a + if files differed from it
	Command  string // the command line
	Data     string // the data's fingerprint
	Device   string
	Host     string
	Attempts int
	Seconds  float64 // over all attempts
	Ended    string  // in UTC; empty while it runs
}

func (r *Result) fields() []any {
	return []any{&r.Key, &r.ID, &r.Label, &r.Configuration, &r.Seed, (*[]byte)(&r.RawParams), &r.RawPublished,
		(*string)(&r.State), &r.Paused, &r.EndStep, &r.Step, &r.Steps, &r.Error,
		&r.Attempts, &r.Data, &r.Version, &r.Code, &r.Device, &r.Host, &r.Seconds, &r.Ended, &r.Commit, &r.Command, (*string)(&r.Digest),
		&r.RawSettings, &r.AsksForBest, &r.Usage.CPUSeconds, &r.Usage.Memory, &r.Usage.GPUMemory}
}

// selectCode is Provenance.Code for a row t of trials, given its latest attempt a. An attempt's code counts
// unless a later attempt started from the same step or an earlier one, and so did its work again.
const selectCode = `iif(t.attempts > 1 AND a.code != '', (SELECT replace(group_concat(DISTINCT code), ',', '+') FROM attempts kept
	WHERE trial = t.key AND NOT EXISTS (SELECT 1 FROM attempts WHERE trial = t.key AND number > kept.number AND first_step <= kept.first_step)),
	coalesce(a.code, ''))`

// Results lists a sweep's trials in order: those with the given ids, or all if there are no ids.
func (db *DB) Results(ctx context.Context, sweep int64, ids []string) ([]Result, error) {
	chosen, args := `m.sweep = ?1`, []any{sweep}
	if len(ids) > 0 {
		list, _ := json.Marshal(ids) // strings always encode
		chosen, args = chosen+` AND m.trial IN (SELECT key FROM trials WHERE id IN (SELECT value FROM json_each(?2)))`, append(args, string(list))
	}
	interrupted, err := db.Interrupted(ctx)
	if err != nil {
		return nil, err
	}
	run, end, err := db.snapshot(ctx) // so that a trial that is done has its final values
	if err != nil {
		return nil, err
	}
	defer end()
	results, err := all(run, (*Result).fields, `SELECT t.key, t.id, m.label, m.config, t.seed, t.params, m.published,
			m.state, m.paused, coalesce(m.end_step, 0x7fffffffffffffff), t.step, t.steps, t.error,
			t.attempts, t.data, coalesce(a.version, ''), `+selectCode+`, coalesce(a.device, ''), coalesce(a.host, ''),
			(SELECT total(seconds) FROM attempts WHERE trial = t.key), coalesce(strftime('%FT%TZ', a.ended), ''),
			coalesce(a.git_commit, ''), coalesce(a.command, ''), `+selectDigest+`,
			(SELECT value FROM texts WHERE trial = t.key AND name = '`+sweeps.SettingsText+`'), `+asksForBest+`,
			(SELECT total(cpu_seconds) FROM attempts WHERE trial = t.key),
			(SELECT coalesce(max(peak_memory), 0) FROM attempts WHERE trial = t.key), (SELECT coalesce(max(gpu_memory), 0) FROM attempts WHERE trial = t.key)
		FROM sweep_trials m JOIN trials t ON t.key = m.trial
		LEFT JOIN attempts a ON a.trial = t.key AND a.number = t.attempts
		WHERE `+chosen+` ORDER BY m.position`, args...)
	if err != nil {
		return nil, err
	}
	last, err := values(run, `SELECT trial, name, value FROM last_values m WHERE `+chosen, args...)
	for i := range results {
		r := &results[i]
		r.Step, r.Metrics = min(r.Step, r.EndStep), last[r.Key]
		if r.State == Running && interrupted[r.ID] {
			r.State = Queued
		}
	}
	return results, err
}

// BestStep is the name under which ValuesAtBest gives the step itself.
const BestStep = "best step"

// ValuesAtBest gives, by trial, each metric's value at the step where one metric was lowest or highest.
// A metric that was not reported at that step has its latest value before it. With names in only, the others are left out.
func (db *DB) ValuesAtBest(ctx context.Context, sweep int64, metric string, highest bool, only []string) (map[int64]map[string]float64, error) {
	column, order := "min_step", "ASC"
	if highest {
		column, order = "max_step", "DESC"
	}
	names, _ := json.Marshal(only) // it holds only text
	return values(db.query(context.WithoutCancel(ctx)), `WITH best AS MATERIALIZED (
			SELECT m.trial, iif(s.`+column+` > m.end_step,
				(SELECT step FROM points WHERE trial = s.trial AND name = s.name AND step <= m.end_step AND abs(value) < 9e999
					ORDER BY value `+order+`, step), s.`+column+`) AS step
			FROM sweep_trials m JOIN summaries s ON s.trial = m.trial AND s.name = ?2 WHERE m.sweep = ?1)
		SELECT b.trial, p.name, p.value FROM best b CROSS JOIN summaries s USING (trial)
		CROSS JOIN points p ON p.trial = s.trial AND p.name = s.name
			AND p.step = (SELECT max(step) FROM points WHERE trial = s.trial AND name = s.name AND step <= b.step)
		WHERE ?4 = 'null' OR s.name IN (SELECT value FROM json_each(?4))
		UNION ALL SELECT trial, ?3, step + 0.0 FROM best WHERE step IS NOT NULL`, sweep, metric, BestStep, string(names))
}

// values gathers rows of trial, name and value.
func values(run querier, query string, args ...any) (map[int64]map[string]float64, error) {
	byTrial := map[int64]map[string]float64{}
	var trial int64
	var name string
	var value Number
	return byTrial, each(run, []any{&trial, &name, &value}, func() {
		if byTrial[trial] == nil {
			byTrial[trial] = map[string]float64{}
		}
		byTrial[trial][name] = float64(value)
	}, query, args...)
}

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
