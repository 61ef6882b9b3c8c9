package scheduler_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/cleanup"
	"ablate/internal/control"
	"ablate/internal/protocol"
	"ablate/results/store"
)

func TestARemovalThatWasKilledIsHarmlessAndIsFinished(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: 1}")
	a := b.start("s")
	a.report(1, "loss", 1)
	a.checkpoint(1, false)
	a.end(protocol.Done)
	archive := checkpoints.FilesKey(a.Trial, a.Attempt, a.Claim)
	b.check(b.checkpoints.Save(t.Context(), archive, t.TempDir()))
	b.write(`UPDATE trials SET folder = 'its', archive = ?`, archive)
	b.check(cleanup.Remove(t.Context(), b.DB, b.checkpoints, store.Garbage{Trial: a.Trial, Attempt: a.Attempt}))
	b.expect("archives in use", len(b.files()), 2)
	for _, folder := range []string{"trials/its", "work/its", "trials/another"} {
		b.check(os.MkdirAll(filepath.Join(string(b.Home), folder, "closed"), 0o700))
		b.check(os.Symlink(b.dir, filepath.Join(string(b.Home), folder, "closed", "project")))
	}
	b.check(os.Chmod(filepath.Join(string(b.Home), "trials/its/closed"), 0))

	_, _, err := b.DB.Detach(b.row("s").Key)
	b.check(err)
	b.submit("s", program+"parameters: {x: 1}")
	b.expect("its namesake", b.states("s")+b.curve(a.Trial, "loss"), "queued")

	b.check(cleanup.FinishRemoval(t.Context(), b.Home, b.DB))
	b.expect("trials and points", b.query(`SELECT id FROM trials UNION ALL SELECT name FROM points`), a.Trial)
	b.expect("archives", len(must(b.checkpoints.List(t.Context(), ""))), 0)
	b.expect("folders", must(filepath.Glob(filepath.Join(string(b.Home), "[tw]*", "*"))), []string{filepath.Join(string(b.Home), "trials/another")})
	must(os.Stat(filepath.Join(b.dir, "s.yaml")))
}

func TestAStoppedAttemptsFilesAreKeptAndOnlyItRecordsThem(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: 1}")
	a := b.start("s")
	b.steer(control.Cancel, "s", "")
	b.expect("verdict", a.report(1, "loss", 1), protocol.Stop)
	files := protocol.Files{Trial: a.Trial, Attempt: a.Attempt, Claim: a.Claim, Folder: a.Folder, Archive: checkpoints.FilesKey(a.Trial, a.Attempt, a.Claim)}
	b.check(b.checkpoints.Save(t.Context(), files.Archive, t.TempDir()))
	b.expect("archives before they are recorded", b.files(), []string{files.Archive})
	b.check(b.Keep(t.Context(), files))
	b.check(b.Keep(t.Context(), protocol.Files{Trial: a.Trial, Attempt: a.Attempt, Claim: "another", Folder: a.Folder}))
	b.expect("archive", b.query(`SELECT archive FROM trials`), files.Archive)
	b.expect("archives", b.files(), []string{files.Archive})
}

func (b *bench) write(query string, args ...any) {
	db := must(sql.Open("sqlite3", filepath.Join(string(b.Home), "results.db")))
	must(db.Exec(query, args...))
	b.check(db.Close())
}
