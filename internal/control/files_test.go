package control

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"ablate/internal/checkpoints"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps/kept"
)

func TestFilesGoOnAfterABreak(t *testing.T) {
	local, remote, _ := pair(t)
	ctx, weights, files := t.Context(), strings.Repeat("w", 100_000), kept.Dir(string(local.Home), "its")
	stored, err := local.Home.OpenCheckpoints(ctx)
	check(t, errors.Join(err, os.MkdirAll(files, 0o777), os.WriteFile(files+"/epoch3.pt", []byte(weights), 0o644), os.Symlink("epoch3.pt", files+"/last.pt")))
	key := checkpoints.Key("t", 1, "claim", 1, 1)
	check(t, errors.Join(stored.Save(ctx, key, files), local.DB.Update(func(tx *store.Tx) error {
		return errors.Join(tx.Begin(store.Attempt{Trial: 1, Number: 1, Sweep: "s", Folder: "its"}), tx.AddCheckpoint(1, store.Checkpoint{Key: key, Step: 1}))
	})))
	rows, err := local.DB.Results(ctx, 1, nil)
	check(t, err)

	routes := http.NewServeMux()
	routes.HandleFunc(FilesRoute, func(w http.ResponseWriter, r *http.Request) { check(t, local.ServeFiles(w, r)) })
	var requests int // that are still to be answered, each with 60,000 bytes at most
	remote.Transfer = func(_ context.Context, method, path string, _ io.Reader) (io.ReadCloser, error) {
		if requests--; requests < 0 {
			return nil, usage.Errorf("the laptop was closed")
		}
		answer := httptest.NewRecorder()
		if routes.ServeHTTP(answer, httptest.NewRequest(method, path, nil)); answer.Body.Len() <= 60_000 {
			return io.NopCloser(answer.Body), nil
		}
		return io.NopCloser(io.MultiReader(io.LimitReader(answer.Body, 60_000), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
	}
	for _, changed := range []bool{false, true} {
		dir := t.TempDir()
		if requests = 2; remote.CopyFiles(ctx, rows[0].ID, dir) == nil {
			t.Fatal("a part passed for the whole")
		}
		want := weights
		if requests = 2; changed {
			requests, want = 6, strings.ToUpper(weights)
			check(t, os.WriteFile(files+"/epoch3.pt", []byte(want), 0o644))
		}
		check(t, remote.CopyFiles(ctx, rows[0].ID, dir))
		own, _ := os.ReadFile(filepath.Join(dir, "last.pt"))
		saved, _ := os.ReadFile(filepath.Join(dir, "_checkpoint/last.pt"))
		if string(own) != want || string(saved) != weights || len(kept.List(dir)) != 4 {
			t.Errorf("got %.9s and %.9s among %v", own, saved, kept.List(dir))
		}
	}
}
