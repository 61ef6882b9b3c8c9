package store

import (
	"bytes"
	"encoding/json"
)

// Planned is a trial that a sweep wants.
type Planned struct {
	ID        string
	Params    json.RawMessage
	Seed      int64
	Steps     int64
	Lineage   string
	Label     string
	Title     string
	Config    string
	Published json.RawMessage
	Draw      json.RawMessage
}

// SaveSweep stores a new sweep or a new version of one, makes it active, and returns its row.
// Of s it takes what describes the sweep, not what has happened to it.
func (tx *Tx) SaveSweep(s SweepRow, sets []string, definition, manifest []byte) (SweepRow, error) {
	setsJSON, _ := json.Marshal(append([]string{}, sets...)) // strings always encode
	key, err := single(tx.query, one[int64], `INSERT INTO sweeps
		(name, state, command, method, metric, goal, sets, data, synthetic, checkpoint_every, created, updated, cap)
		VALUES (?1, 'active', ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?10, ?11)
		ON CONFLICT (name) DO UPDATE SET state = 'active', reason = '', command = ?2, method = ?3,
			metric = ?4, goal = ?5, sets = ?6, data = ?7, synthetic = ?8, checkpoint_every = ?9, updated = ?10,
			cap = ?11, edits = edits + 1, revision = revision + (checkpoint_every != ?9)
		RETURNING key`,
		s.Name, s.Command, s.Method, s.Metric, s.Goal, string(setsJSON), s.Data, s.Synthetic, s.CheckpointEvery, tx.now, s.Cap)
	if err != nil {
		return s, err
	}
	changed, err := tx.change(`INSERT INTO definitions VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
		SET definition = ?2, manifest = ?3 WHERE definition != ?2 OR manifest IS NOT ?3`, key, string(definition), text(manifest))
	if err != nil {
		return s, err
	}
	if changed > 0 {
		tx.do(`UPDATE sweeps SET revision = revision + 1 WHERE key = ?`, key)
	}
	return tx.FindSweep(s.Name)
}

// text binds JSON as TEXT, or as NULL if there is none.
func text(value []byte) any {
	if len(value) == 0 {
		return nil
	}
	return string(value)
}

// SetTrials makes a sweep's table hold exactly these trials. What has become of those that it
// already held stays as it is, and the results of those that go are kept.
func (tx *Tx) SetTrials(sweep SweepRow, trials []Planned) error {
	type held struct {
		Planned
		key      int64
		position int
	}
	rows, err := all(tx.query, func(h *held) []any {
		return []any{&h.key, &h.ID, (*[]byte)(&h.Params), &h.position, &h.Label, &h.Title, (*[]byte)(&h.Published), (*[]byte)(&h.Draw)}
	}, `SELECT t.key, t.id, t.params, m.position, m.label, m.title, m.published, m.draw
		FROM sweep_trials m JOIN trials t ON t.key = m.trial WHERE m.sweep = ?`, sweep.Key)
	if err != nil {
		return err
	}
	leaving := make(map[string]*held, len(rows))
	for i := range rows {
		leaving[rows[i].ID] = &rows[i]
	}
	for position, p := range trials {
		old := leaving[p.ID]
		switch {
		case old == nil:
			err = tx.addTrial(sweep, position, p)
		case old.position != position || old.Label != p.Label || old.Title != p.Title ||
			!bytes.Equal(old.Published, p.Published) || !bytes.Equal(old.Draw, p.Draw):
			err = tx.exec(`UPDATE sweep_trials SET position = ?, label = ?, title = ?, published = ?, draw = ?
				WHERE sweep = ? AND trial = ?`, position, p.Label, p.Title, text(p.Published), text(p.Draw), sweep.Key, old.key)
		}
		if old != nil && err == nil && !bytes.Equal(old.Params, p.Params) {
			err = tx.readmit(sweep.Key, p)
		}
		if err != nil {
			return err
		}
		delete(leaving, p.ID)
	}
	for _, old := range leaving {
		if err := tx.dropTrial(sweep.Key, old.key, old.Label); err != nil {
			return err
		}
	}
	return nil
}

// AddTrial appends a trial that a search has drawn. It may have results already, from another sweep.
func (tx *Tx) AddTrial(sweep SweepRow, position int, p Planned) (SweepTrial, error) {
	if err := tx.addTrial(sweep, position, p); err != nil {
		return SweepTrial{}, err
	}
	return single(tx.query, (*SweepTrial).fields, selectSweepTrials+`AND t.id = ?`, sweep.Key, p.ID)
}

func (tx *Tx) addTrial(sweep SweepRow, position int, p Planned) error {
	fresh, err := tx.change(`INSERT OR IGNORE INTO trials (id, params, seed, data, lineage, steps) VALUES (?, ?, ?, ?, nullif(?, ''), ?)`,
		p.ID, string(p.Params), p.Seed, sweep.Data, p.Lineage, p.Steps)
	if err != nil {
		return err
	}
	if fresh == 0 {
		if err := tx.readmit(sweep.Key, p); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT OR IGNORE INTO sweep_trials (sweep, trial, position, label, title, config, published, draw, state)
		SELECT ?, key, ?, ?, ?, ?, ?, ?, state FROM trials WHERE id = ?`,
		sweep.Key, position, p.Label, p.Title, p.Config, text(p.Published), text(p.Draw), p.ID)
}

// readmit prepares a trial that the database already knows for a sweep. Results are shared; failures are not.
// Equal identities can be spelt differently (1000 or 1000.0; two paths of one file), and what is yet to run takes the newest spelling.
func (tx *Tx) readmit(sweep int64, p Planned) error {
	trial, err := single(tx.query, (*Trial).fields, `SELECT `+trialColumns+` FROM trials t WHERE id = ?`, p.ID)
	if err == nil && trial.State != Done {
		err = tx.exec(`UPDATE trials SET params = ? WHERE key = ?`, string(p.Params), trial.Key)
	}
	if err == nil && trial.State == Failed {
		err = tx.requeue(trial.Key)
	}
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM replaced_trials WHERE trial = ? AND sweep = ?`, trial.Key, sweep)
}

func (tx *Tx) dropTrial(sweep, trial int64, label string) error {
	tx.do(`DELETE FROM sweep_trials WHERE sweep = ? AND trial = ?`, sweep, trial)
	ran, err := tx.change(`INSERT OR IGNORE INTO replaced_trials SELECT ?, key, ? FROM trials WHERE key = ? AND attempts > 0`,
		sweep, label, trial)
	if err != nil || ran > 0 {
		return err
	}
	return tx.exec(`DELETE FROM trials WHERE key = ? AND `+unused, trial)
}
