package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"ablate/sweeps"
)

// Number scans a metric's value, which is NULL for NaN.
type Number float64

// Scan implements sql.Scanner.
func (n *Number) Scan(column any) error {
	var value sql.NullFloat64
	err := value.Scan(column)
	if *n = Number(value.Float64); !value.Valid {
		*n = Number(math.NaN())
	}
	return err
}

// Curve is one metric of a trial, in the order of its steps.
type Curve = []sweeps.Point

// CurvePage is the most points of a curve that Curves gives at once.
const CurvePage = 50_000

var selectPage = fmt.Sprint(`SELECT step, value FROM points WHERE trial = ? AND name = ? AND step BETWEEN ? AND ? ORDER BY step LIMIT `, CurvePage)

// Curves reads the points of each metric from one step to another. A curve of CurvePage points may have more.
func (db *DB) Curves(ctx context.Context, trial int64, metrics []string, from, to int64) ([]Curve, error) {
	run, end, err := db.snapshot(ctx) // one lock for all of them
	if err != nil {
		return nil, err
	}
	defer end()
	curves := make([]Curve, len(metrics))
	for i := 0; i < len(metrics) && err == nil; i++ {
		curves[i], err = all(run, pointFields, selectPage, trial, metrics[i], from, to)
	}
	return curves, err
}

func pointFields(p *sweeps.Point) []any { return []any{&p.Step, (*Number)(&p.Value)} }

const selectCurve = `SELECT step, value FROM points WHERE trial = ? AND name = ? ORDER BY step`

// Curve reads a whole curve.
func (tx *Tx) Curve(trial int64, name string) (Curve, error) {
	return all(tx.query, pointFields, selectCurve, trial, name)
}

// Reported says whether a trial has a value of a metric.
func (tx *Tx) Reported(trial int64, name string) (bool, error) {
	return single(tx.query, one[bool], `SELECT 1 FROM summaries WHERE trial = ? AND name = ?`, trial, name)
}

// Most of the cost of a small insert is in crossing into C, so long curves go in many rows at a time.
const pointsAtOnce = 32

func insertPoints(n int) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("(?1, ?2, ?%d, ?%d)", 2*i+3, 2*i+4)
	}
	return "REPLACE INTO points VALUES " + strings.Join(rows, ", ")
}

// AddPoints stores values of one metric. Of those at the same step, the last counts.
func (tx *Tx) AddPoints(trial int64, name string, points []sweeps.Point) error {
	for rest, n := points, pointsAtOnce; len(rest) > 0; n = 1 {
		query := insertPoints(n)
		for ; len(rest) >= n; rest = rest[n:] {
			args := append(make([]any, 0, 2+2*n), trial, name)
			for _, p := range rest[:n] {
				args = append(args, p.Step, p.Value) // SQLite stores NaN as NULL
			}
			tx.do(query, args...)
		}
	}
	s, err := single(tx.query, (*summary).fields,
		`SELECT step, value, reports, min_step, min_value, max_step, max_value FROM summaries WHERE trial = ? AND name = ?`, trial, name)
	if err != nil {
		return err
	}
	for i, p := range points {
		if i+1 < len(points) && points[i+1].Step == p.Step {
			continue
		}
		if s.reports > 0 && p.Step <= s.last.Step {
			return tx.summarise(trial, name) // it may have replaced an extreme
		}
		s.add(p)
	}
	return tx.saveSummary(trial, name, s)
}

// summary is a row of summaries.
type summary struct {
	last               sweeps.Point
	reports            int
	minStep, maxStep   sql.NullInt64
	minValue, maxValue sql.NullFloat64
}

func (s *summary) fields() []any {
	return []any{&s.last.Step, (*Number)(&s.last.Value), &s.reports, &s.minStep, &s.minValue, &s.maxStep, &s.maxValue}
}

func (s *summary) add(p sweeps.Point) {
	s.last = p
	s.reports++
	if math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
		return
	}
	step, value := sql.NullInt64{Int64: p.Step, Valid: true}, sql.NullFloat64{Float64: p.Value, Valid: true}
	if !s.minStep.Valid || p.Value < s.minValue.Float64 {
		s.minStep, s.minValue = step, value
	}
	if !s.maxStep.Valid || p.Value > s.maxValue.Float64 {
		s.maxStep, s.maxValue = step, value
	}
}

func (tx *Tx) saveSummary(trial int64, name string, s summary) error {
	if s.reports == 0 {
		return tx.exec(`DELETE FROM summaries WHERE trial = ? AND name = ?`, trial, name)
	}
	return tx.exec(`REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		trial, name, s.last.Step, s.last.Value, s.reports, s.minStep, s.minValue, s.maxStep, s.maxValue)
}

// summarise computes a summary anew from its curve.
func (tx *Tx) summarise(trial int64, name string) error {
	s, err := single(tx.query, (*summary).fields, `WITH
		curve AS NOT MATERIALIZED (SELECT step, value FROM points WHERE trial = ? AND name = ?),
		finite AS NOT MATERIALIZED (SELECT * FROM curve WHERE abs(value) < 9e999)
		SELECT last.*, (SELECT count(*) FROM curve), least.*, greatest.*
		FROM (SELECT * FROM curve ORDER BY step DESC LIMIT 1) last
		LEFT JOIN (SELECT * FROM finite ORDER BY value, step LIMIT 1) least
		LEFT JOIN (SELECT * FROM finite ORDER BY value DESC, step LIMIT 1) greatest`, trial, name)
	if err != nil {
		return err
	}
	return tx.saveSummary(trial, name, s)
}

// MoveBack takes what a trial has reported under a name after a step to so many steps earlier.
func (tx *Tx) MoveBack(trial int64, name string, after, by int64) error {
	for _, table := range []string{"points", "media", "texts"} {
		tx.do(`UPDATE OR REPLACE `+table+` SET step = step - ? WHERE trial = ? AND name = ? AND step > ?`, by, trial, name, after)
	}
	return tx.summarise(trial, name)
}

func (tx *Tx) dropAfter(table string, trial int64, name string, step int64) error {
	if err := tx.exec(`DELETE FROM `+table+` WHERE trial = ? AND name = ? AND step > ?`, trial, name, step); err != nil || table != "points" {
		return err
	}
	return tx.summarise(trial, name)
}
