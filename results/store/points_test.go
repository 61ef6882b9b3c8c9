package store

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"ablate/sweeps"

	"golang.org/x/sync/errgroup"
)

// withTrial gives a database that has one sweep of one trial, both with the key 1.
func withTrial(t *testing.T) *DB {
	db := open(t, filepath.Join(t.TempDir(), "results.db"))
	check(t, db.Update(func(tx *Tx) error {
		sweep, err := tx.SaveSweep(SweepRow{Name: "s"}, nil, []byte("{}"), nil)
		return errors.Join(err, tx.SetTrials(sweep, []Planned{{ID: "ab12", Params: []byte("{}")}}))
	}))
	return db
}

func TestCurvesAndSummariesFollowAnyOrderOfReportsAndRewinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1, -1, 0.1, 1e-300, 1e300, 1 << 60}
	want, step := map[int64]float64{}, int64(0)
	check(t, withTrial(t).Update(func(tx *Tx) error {
		for round := range 400 {
			if random.IntN(6) == 0 {
				step = random.Int64N(max(step, 0) + 1)
				maps.DeleteFunc(want, func(at int64, _ float64) bool { return at > step })
				check(t, tx.Rewind(1, Checkpoint{Key: "some", Step: step}))
			} else {
				points := make([]sweeps.Point, 1+random.IntN(2*pointsAtOnce+5))
				back := int64(random.IntN(3)) // 0: rising steps; 1: also repeated ones; 2: also earlier ones
				for i := range points {
					step += 1 - back + random.Int64N(back+2)
					points[i] = sweeps.Point{Step: step, Value: values[random.IntN(len(values))]}
					want[step] = points[i].Value
				}
				check(t, tx.AddPoints(1, "loss", points))
			}
			var wantCurve []sweeps.Point
			var wantSummary summary
			for _, at := range slices.Sorted(maps.Keys(want)) {
				wantCurve = append(wantCurve, sweeps.Point{Step: at, Value: want[at]})
				wantSummary.add(sweeps.Point{Step: at, Value: want[at]})
			}
			curve, err := tx.Curve(1, "loss")
			check(t, err)
			got, _, err := first(tx.query, (*summary).fields, `SELECT step, value, reports, min_step, min_value, max_step, max_value FROM summaries`)
			check(t, err)
			if fmt.Sprint(curve, got) != fmt.Sprint(wantCurve, wantSummary) { // as text, for NaN
				t.Fatalf("round %d: summary %v of %d points, want %v of %d", round, got, len(curve), wantSummary, len(wantCurve))
			}
		}
		return nil
	}))
}

func TestEachCounterRewindsToItsOwnStep(t *testing.T) {
	for _, step := range []int64{2, 200} { // the checkpoint goes by the epoch, or by the batch
		check(t, withTrial(t).Update(func(tx *Tx) error {
			add := func(name string, steps ...int64) {
				for _, step := range steps {
					check(t, errors.Join(tx.AddPoints(1, name, []sweeps.Point{{Step: step, Value: 1}}), tx.AddText(1, name+" text", step, "[]")))
				}
			}
			add("batch", 100, 200)
			add("epoch", 1)
			checkpoint := Checkpoint{Key: "some", Step: step, Counters: "{}"}
			check(t, tx.AddCheckpoint(1, checkpoint))
			add("epoch", 2, 3, 4)
			add("batch", 300, 400)
			add("test", 400)
			check(t, tx.Rewind(1, checkpoint))
			for _, table := range []string{"points", "texts"} {
				steps, err := all(tx.query, one[int64], `SELECT step FROM `+table+` ORDER BY name, step`)
				if fmt.Sprint(steps) != "[100 200 1 2]" || err != nil {
					t.Errorf("from step %d, %s keeps %v, %v", step, table, steps, err)
				}
			}
			return nil
		}))
	}
}

func TestMovedPointsReplaceOthersAndOldTextsGo(t *testing.T) {
	check(t, withTrial(t).Update(func(tx *Tx) error {
		check(t, errors.Join(tx.AddPoints(1, "loss", []sweeps.Point{{Step: 1, Value: 1}, {Step: 2, Value: 2}, {Step: 3, Value: 9}}), tx.MoveBack(1, "loss", 2, 2)))
		for step := range int64(3 * textsKept) {
			check(t, tx.AddText(1, "class", step, `"cat"`))
		}
		curve, err := tx.Curve(1, "loss")
		steps, textErr := all(tx.query, one[int64], `SELECT step FROM texts ORDER BY step`)
		if fmt.Sprint(curve) != "[{1 9} {2 2}]" || len(steps) != textsKept || steps[0] != 2*textsKept {
			t.Errorf("points %v, texts at %v", curve, steps)
		}
		return errors.Join(err, textErr)
	}))
}

func TestAFailedUpdateLeavesItsGroupAlone(t *testing.T) {
	db := withTrial(t)
	refused := errors.New("refused")
	var updates errgroup.Group
	for step := range int64(200) {
		updates.Go(func() error {
			err := db.Update(func(tx *Tx) error {
				if err := tx.AddPoints(1, "loss", []sweeps.Point{{Step: step, Value: 1}}); err != nil || step%2 == 0 {
					return err
				}
				return refused
			})
			if errors.Is(err, refused) != (step%2 == 1) {
				return fmt.Errorf("step %d: %v", step, err)
			}
			return nil
		})
	}
	check(t, updates.Wait())
	var points, odd int
	check(t, db.DB().QueryRow(`SELECT count(*), total(step % 2) FROM metrics WHERE trial = 'ab12'`).Scan(&points, &odd))
	if points != 100 || odd != 0 {
		t.Errorf("%d points, %d of them refused", points, odd)
	}
}

func TestAnUpdateThatPanicsIsUndone(t *testing.T) {
	db := withTrial(t)
	func() {
		defer func() { _ = recover() }()
		_ = db.Update(func(tx *Tx) error { panic(tx.AddPoints(1, "loss", []sweeps.Point{{Step: 1, Value: 1}})) })
	}()
	check(t, db.Update(func(tx *Tx) error {
		if reported, err := tx.Reported(1, "loss"); reported || err != nil {
			t.Errorf("got %v, %v", reported, err)
		}
		return nil
	}))
}
