package store

import (
	"context"
	"time"
)

// Demand is how much of a sweep could run now.
type Demand struct {
	SweepRow
	Running int
	Ready   int // queued and not paused, counted up to a limit
}

const selectDemands = `SELECT ` + sweepColumns + `,
	(SELECT count(*) FROM sweep_trials WHERE sweep = key AND state = 'running') AS running,
	(SELECT count(*) FROM (SELECT 1 FROM sweep_trials WHERE sweep = key AND state = 'queued' AND paused = 0 LIMIT ?))
	FROM sweeps `

func (d *Demand) fields() []any { return append(d.SweepRow.fields(), &d.Running, &d.Ready) }

// Demands lists the sweeps that are active or have running trials. It is cheap however large they are.
func (db *DB) Demands(ctx context.Context, limit int) ([]Demand, error) {
	return all(db.query(ctx), (*Demand).fields, selectDemands+`WHERE state = 'active' OR running > 0 ORDER BY key`, limit)
}

// Demand is one sweep's, with Ready at most 1.
func (db *DB) Demand(ctx context.Context, sweep int64) (Demand, error) {
	return single(db.query(ctx), (*Demand).fields, selectDemands+`WHERE key = ?`, 1, sweep)
}

// Counts says how many of a sweep's trials are in each state.
func (db *DB) Counts(ctx context.Context, sweep int64) (counts map[State]int, paused int, err error) {
	counts = map[State]int{}
	var state State
	var isPaused bool
	var trials int
	err = each(db.query(ctx), []any{&state, &isPaused, &trials}, func() {
		counts[state] += trials
		if isPaused && (state == Queued || state == Running) {
			paused += trials
		}
	}, `SELECT state, paused, count(*) FROM sweep_trials WHERE sweep = ? GROUP BY state, paused`, sweep)
	return counts, paused, err
}

// AttemptProgress is one attempt, as progress shows it.
type AttemptProgress struct {
	ID        string
	Title     string
	State     State // the trial's, in the sweep
	Steps     int64 // 0 if unknown
	Latest    bool  // no attempt at the trial came after it
	Worker    string
	FirstStep int64
	Step      int64
	Seconds   float64
	Started   time.Time
	Ending    int64 // 0 while it runs
	Outcome   Outcome
	Error     string
	Metric    string // the sweep's own, else a loss, else any; "" before the first report
	Value     float64
}

const selectActivity = `SELECT t.id, m.title, m.state, t.steps, a.number = t.attempts, a.worker, a.first_step, a.last_step, a.seconds, a.started,
		coalesce(a.ending, 0), coalesce(a.outcome, ''), a.error, coalesce(s.name, ''), s.value
	FROM attempts a CROSS JOIN sweep_trials m ON m.sweep = ?1 AND m.trial = a.trial JOIN trials t ON t.key = a.trial
	LEFT JOIN summaries s ON s.trial = a.trial AND s.name = (SELECT name FROM summaries WHERE trial = a.trial
		ORDER BY name != ?2, name != 'train/loss', name NOT LIKE '%loss', name LIMIT 1) `

func (a *AttemptProgress) fields() []any {
	return []any{&a.ID, &a.Title, &a.State, &a.Steps, &a.Latest, &a.Worker, &a.FirstStep, &a.Step, &a.Seconds, &a.Started,
		&a.Ending, &a.Outcome, &a.Error, &a.Metric, (*Number)(&a.Value)}
}

// Running lists the attempts under way for a sweep's trials, each with its last value of metric if it has one.
func (db *DB) Running(ctx context.Context, sweep int64, metric string) ([]AttemptProgress, error) {
	return all(db.query(ctx), (*AttemptProgress).fields, selectActivity+`WHERE a.outcome IS NULL AND m.state = 'running'
		ORDER BY m.position`, sweep, metric)
}

// Ended is Running for the attempts that ended after the one with a given Ending, in order.
func (db *DB) Ended(ctx context.Context, sweep int64, metric string, after int64) ([]AttemptProgress, error) {
	return all(db.query(ctx), (*AttemptProgress).fields, selectActivity+`WHERE a.ending > ?3 ORDER BY a.ending`, sweep, metric, after)
}

// LastEnding is the Ending of the attempt that ended last.
func (db *DB) LastEnding(ctx context.Context) (int64, error) {
	return single(db.query(ctx), one[int64], `SELECT coalesce(max(ending), 0) FROM attempts WHERE ending IS NOT NULL`)
}

// Effort is what a sweep's time left is estimated from.
type Effort struct {
	StepsLeft    float64 // of the queued and running trials whose length is known
	Steps        float64 // that recent attempts took
	Seconds      float64 // and how long
	TrialSeconds float64 // the mean time of recent attempts that finished a trial or were stopped
}

// Effort measures a sweep's latest attempts.
func (db *DB) Effort(ctx context.Context, sweep SweepRow) (Effort, error) {
	return single(db.query(ctx), func(e *Effort) []any { return []any{&e.StepsLeft, &e.Steps, &e.Seconds, &e.TrialSeconds} },
		`SELECT iif(?3, 0, (SELECT total(max(0, t.steps - t.step)) FROM sweep_trials m JOIN trials t ON t.key = m.trial
				WHERE m.sweep = ?1 AND m.state IN ('queued', 'running'))),
			total(last_step - first_step), total(seconds),
			coalesce(avg(seconds) FILTER (WHERE outcome IN ('done', 'stopped')), 0)
		FROM (SELECT * FROM (SELECT * FROM attempts WHERE ending IS NOT NULL AND sweep = ?2 ORDER BY ending DESC LIMIT 200)
			UNION ALL SELECT * FROM attempts WHERE outcome IS NULL AND sweep = ?2)`, sweep.Key, sweep.Name, sweep.Command)
}

// Failures gives the first few of a sweep's failed trials.
func (db *DB) Failures(ctx context.Context, sweep int64, limit int) ([]SweepTrial, error) {
	return all(db.query(ctx), (*SweepTrial).fields, selectSweepTrials+`AND m.state = 'failed' ORDER BY m.paused, m.position LIMIT ?`, sweep, limit)
}
