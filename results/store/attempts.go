package store

import (
	"context"
	"time"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	AttemptDone       Outcome = "done"
	AttemptFailed     Outcome = "failed"
	AttemptStopped    Outcome = "stopped"
	AttemptHandedBack Outcome = "handed back"
	AttemptLost       Outcome = "lost"
)

// Attempt is one run of a trial's process. Only a trial's latest attempt can be running.
type Attempt struct {
	Trial         int64
	ID            string // the trial's
	Number        int
	Sweep         string
	Worker        string
	Host          string
	PID           int
	InCoordinator bool
	InRun         bool
	Device        string
	Version       string
	Code          string
	Snapshot      string
	Commit        string
	Command       string
	Folder        string // the trial's
	Claim         string
	Commits       int64
	Step          int64
	Failures      int // the trial's
}

const selectRunning = `SELECT a.trial, t.id, a.number, a.sweep, a.worker, a.host, a.pid, a.resident, a.in_run, a.claim, a.commits,
	a.last_step, t.failures FROM attempts a JOIN trials t ON t.key = a.trial WHERE a.outcome IS NULL `

func (a *Attempt) fields() []any {
	return []any{&a.Trial, &a.ID, &a.Number, &a.Sweep, &a.Worker, &a.Host, &a.PID, &a.InCoordinator, &a.InRun, &a.Claim, &a.Commits,
		&a.Step, &a.Failures}
}

// RunningAttempts lists the attempts that have not ended.
func (db *DB) RunningAttempts(ctx context.Context) ([]Attempt, error) {
	return all(db.query(ctx), (*Attempt).fields, selectRunning+`ORDER BY a.worker`)
}

// RunningTrial is a running attempt, with what tells it from others.
type RunningTrial struct {
	ID, Title, Params, Worker, Claim string
	Number                           int
	Seed                             int64
	Started                          time.Time
}

// RunningTrials lists the attempts that a sweep has started and that have not ended.
func (db *DB) RunningTrials(ctx context.Context, sweep SweepRow) ([]RunningTrial, error) {
	return all(db.query(ctx), func(t *RunningTrial) []any {
		return []any{&t.ID, &t.Title, &t.Params, &t.Worker, &t.Claim, &t.Number, &t.Seed, &t.Started}
	}, `SELECT t.id, m.title, t.params, a.worker, a.claim, a.number, t.seed, a.started FROM attempts a INDEXED BY attempts_running
		CROSS JOIN sweep_trials m ON m.sweep = ? AND m.trial = a.trial JOIN trials t ON t.key = a.trial
		WHERE a.outcome IS NULL AND a.sweep = ?`, sweep.Key, sweep.Name)
}

// RunningOn lists the attempts that are running on a host.
func (tx *Tx) RunningOn(host string) ([]Attempt, error) {
	return all(tx.query, (*Attempt).fields, selectRunning+`AND a.host = ?`, host)
}

// RunningAttempt finds an attempt, unless it has ended. That is the fence against one that was given up on.
func (tx *Tx) RunningAttempt(trial string, number int) (Attempt, bool, error) {
	return first(tx.query, (*Attempt).fields, selectRunning+`AND t.id = ? AND a.number = ?`, trial, number)
}

// Claimed finds the trial that a worker's claim has already been given.
func (tx *Tx) Claimed(worker, claim string) (Trial, bool, error) {
	return first(tx.query, (*Trial).fields, `SELECT `+trialColumns+` FROM attempts a INDEXED BY attempts_running
		JOIN trials t ON t.key = a.trial WHERE a.outcome IS NULL AND a.worker = ? AND a.claim = ?`, worker, claim)
}

// Begin starts an attempt at a queued trial.
func (tx *Tx) Begin(a Attempt) error {
	tx.do(`INSERT INTO attempts (trial, number, sweep, worker, host, pid, resident, device, version, code,
		claim, first_step, last_step, started, in_run, snapshot, git_commit, command)
		SELECT key, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, step, step, ?12, ?13, ?14, ?15, ?16
		FROM trials WHERE key = ?1`,
		a.Trial, a.Number, a.Sweep, a.Worker, a.Host, a.PID, a.InCoordinator, a.Device, a.Version, a.Code, a.Claim, tx.now,
		a.InRun, a.Snapshot, a.Commit, a.Command)
	tx.do(`UPDATE trials SET attempts = ?, folder = ? WHERE key = ?`, a.Number, a.Folder, a.Trial)
	return tx.setTrialState(a.Trial, Running, "")
}

// Resumed records the checkpoint that an attempt started from, and forgets what came after it.
func (tx *Tx) Resumed(a Attempt, from Checkpoint) error {
	tx.do(`UPDATE attempts SET first_step = ? WHERE trial = ? AND number = ?`, from.Step, a.Trial, a.Number)
	return tx.Rewind(a.Trial, from)
}

// Advance records an attempt's latest commit, and the step that it has reached.
func (tx *Tx) Advance(a Attempt, seq, step int64) error {
	tx.do(`UPDATE attempts SET commits = ?, last_step = ?, seconds = max(0, 86400 * (julianday(?) - julianday(started)))
		WHERE trial = ? AND number = ?`, seq, step, tx.now, a.Trial, a.Number)
	return tx.exec(`UPDATE trials SET step = ?2 WHERE key = ?1 AND step != ?2`, a.Trial, step)
}

// Ending is how an attempt ends, and where that leaves its trial.
type Ending struct {
	Outcome Outcome
	Error   string
	Awake   time.Duration // 0 if unknown
	Excused bool          // see Loss
	Trial   State
}

// End ends an attempt. A failure counts against the trial's retries.
func (tx *Tx) End(a Attempt, e Ending) error {
	tx.do(`UPDATE attempts SET outcome = ?1, error = ?2, ended = ?3, seconds = iif(?4 > 0, ?4, seconds), excused = ?7,
		ending = 1 + coalesce((SELECT max(ending) FROM attempts WHERE ending IS NOT NULL), 0) WHERE trial = ?5 AND number = ?6`,
		e.Outcome, e.Error, tx.now, e.Awake.Seconds(), a.Trial, a.Number, e.Excused)
	if e.Outcome == AttemptFailed {
		tx.do(`UPDATE trials SET failures = failures + 1 WHERE key = ?`, a.Trial)
	}
	// Unless the trial finished at its first attempt, the store may hold checkpoints that were never committed.
	if e.Outcome != AttemptDone || a.Number > 1 {
		tx.do(`INSERT INTO litter (trial, attempt) VALUES (?, ?)`, a.ID, a.Number)
	}
	if e.Trial != Failed {
		e.Error = ""
	}
	return tx.setTrialState(a.Trial, e.Trial, e.Error)
}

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

// Loss is an attempt whose worker disappeared.
type Loss struct {
	Excused bool // a user killed the `run` or `serve` that ran it, so the trial is not to blame
}

// Losses gives a trial's current streak of lost attempts. The scheduler uses it to find a trial that keeps killing
// its workers, as by taking all their memory, without blaming one that merely runs on workers that come and go.
//
// So a streak ends with any attempt that ends normally or that gets further than the streak's first, even if it still runs.
// Getting further is reaching a later step, saving a checkpoint, or (for programs that report only at their end)
// running for over twice as long plus a minute.
func (tx *Tx) Losses(trial int64) (losses []Loss, err error) {
	type attempt struct {
		outcome        Outcome
		step           int64
		seconds        float64
		excused, saved bool
	}
	attempts, err := all(tx.query, func(a *attempt) []any { return []any{&a.outcome, &a.step, &a.seconds, &a.excused, &a.saved} },
		`SELECT coalesce(outcome, ''), last_step, 86400 * (julianday(coalesce(ended, ?2)) - julianday(started)), excused, checkpointed
		FROM attempts WHERE trial = ?1 ORDER BY number`, trial, tx.now)
	var first attempt // of the streak
	for _, a := range attempts {
		gotFurther := a.step > first.step || a.saved || a.seconds > 2*first.seconds+60
		endedNormally := a.outcome != AttemptLost && a.outcome != "" // empty while it runs
		if len(losses) == 0 || gotFurther || endedNormally {
			losses, first = nil, a
		}
		if a.outcome == AttemptLost {
			losses = append(losses, Loss{a.excused})
		}
	}
	return losses, err
}
