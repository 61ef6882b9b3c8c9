package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/disk"
	"ablate/sweeps/snapshot"
)

func TestNothingIsWrittenOutsideAFolder(t *testing.T) {
	code := &snapshot.Snapshot{Files: []snapshot.File{{Path: "../../../../../x.py"}}}
	if _, err := Open(Options{Snapshot: code, Root: "/project", Base: t.TempDir()}); err == nil {
		t.Error("a snapshot with a file above the root was opened")
	}

	dir := t.TempDir()
	at := func(path string) string { return filepath.Join(dir, path) }
	if err := errors.Join(
		os.MkdirAll(at("top/a"), 0o777), os.MkdirAll(at("deep/_parent/_parent/x"), 0o777), os.MkdirAll(at("other/y"), 0o777), os.Mkdir(at("linked"), 0o777),
		os.Symlink(at("other"), at("linked/_parent")), restore(at("deep"), at("top"), "a"), restore(at("linked"), at("top"), "a"),
	); err != nil {
		t.Fatal(err)
	}
	if disk.Exists(at("x")) || !disk.Exists(at("top/_parent/x")) || !disk.Exists(at("other/y")) {
		t.Error("a trial's files reached beyond its folder")
	}
}
