package store

import (
	"slices"
	"testing"
)

func TestRemovingASweepShrinksTheFile(t *testing.T) {
	db := withTrial(t)
	pages := func() (n int) {
		check(t, db.DB().QueryRow(`PRAGMA page_count`).Scan(&n))
		return n
	}
	empty := pages()
	check(t, db.Update(func(tx *Tx) error { return tx.AddMedia(1, "big", 1, "image/png", make([]byte, 1<<20)) }))
	_, _, err := db.Detach(1)
	check(t, err)
	if check(t, db.Purge(t.Context())); pages() > empty {
		t.Errorf("%d pages, where it had %d", pages(), empty)
	}
}

func TestPurgeKeepsTheCodeThatIsStillNamed(t *testing.T) {
	path, _ := firstFormat(t)
	db := open(t, path)
	_, err := db.writer.conn.ExecContext(t.Context(), `
		INSERT INTO contents VALUES ('a', ''), ('b', ''), ('c', ''), ('d', '');
		INSERT INTO snapshots VALUES ('of a sweep', '{"Files": [{"Hash": "a"}, {"Path": "link"}]}'), ('of an attempt', '{"Files": [{"Hash": "b"}]}'),
			('doomed', '{"Files": [{"Hash": "a"}, {"Hash": "c"}]}'), ('stray', '{"Files": null}');
		UPDATE sweeps SET snapshot = iif(name = 'killed', 'doomed', 'of a sweep');
		UPDATE attempts SET snapshot = iif(sweep = 'killed', 'doomed', 'of an attempt')`)
	check(t, err)
	sweep, err := db.FindSweep(t.Context(), "killed")
	check(t, err)
	trials, gone, err := db.Detach(sweep.Key)
	check(t, err)
	check(t, db.Purge(t.Context()))
	left := column(t, db.DB(), `SELECT hash FROM contents UNION SELECT id FROM snapshots UNION SELECT count(*) FROM trials`)
	if trials != 3 || !gone || !slices.Equal(left, []string{"2", "a", "b", "of a sweep", "of an attempt"}) {
		t.Errorf("%d trials went, and these are left: %q", trials, left)
	}
}
