package home

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/usage"
	"ablate/results/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindPrefersTheFlagThenTheVariableThenTheNearest(t *testing.T) {
	top := t.TempDir()
	deep := filepath.Join(top, "a", "b")
	check(t, os.MkdirAll(deep, 0o700))
	t.Chdir(deep)
	expect := func(flag, variable, want string) {
		t.Helper()
		t.Setenv("ABLATE_HOME", variable)
		if got, err := Find(flag); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	check(t, Home(filepath.Join(top, ".ablate")).Create(io.Discard))
	expect("", "", filepath.Join(top, ".ablate"))
	expect("", "variable", filepath.Join(deep, "variable"))
	expect("flag", "variable", filepath.Join(deep, "flag"))
}

func TestOneCoordinatorAtATime(t *testing.T) {
	h := Home(t.TempDir())
	lock, err := h.Acquire(true)
	check(t, err)
	if _, err := h.Acquire(false); !errors.Is(err, ErrHeld) {
		t.Errorf("a second one got %v", err)
	}
	if owner, running, err := h.Owner(); err != nil || !running || !owner.Standing || owner.PID != os.Getpid() {
		t.Errorf("got %+v, %v, %v", owner, running, err)
	}
	if info, err := os.Stat(h.ownerFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file with the token: %v, %v", info, err)
	}
	check(t, lock.Release())
	lock, err = h.Acquire(false)
	check(t, err)
	check(t, lock.Release())
}

func TestAnotherHostsDatabaseIsNotOpened(t *testing.T) {
	h := Home(t.TempDir())
	lock, err := h.Acquire(true)
	check(t, err)
	defer lock.stop()
	lock.Owner.Host = "elsewhere"
	check(t, lock.Publish())
	_, errRead := h.ReadResults()
	_, errWrite := h.WriteResults()
	_, errAcquire := h.Acquire(false)
	for _, err := range []error{errRead, errWrite, errAcquire} {
		if elsewhere, ok := errors.AsType[*ElsewhereError](err); !ok || elsewhere.Owner.Host != "elsewhere" {
			t.Errorf("got %v", err)
		}
	}

	check(t, lock.file.Unlock()) // as when that coordinator was killed, and the home moved here
	db, err := h.WriteResults()
	check(t, err)
	check(t, db.Close())
}

func TestAnEarlierCoordinatorKeepsItsFormat(t *testing.T) {
	h := Home(t.TempDir())
	check(t, os.CopyFS(string(h), os.DirFS("../../e2e/testdata/project-1/home")))
	read := func() {
		db, err := h.ReadResults()
		check(t, err)
		_, err = db.FindSweep(t.Context(), "finished")
		check(t, errors.Join(err, db.Close()))
	}
	lock, err := h.Acquire(true)
	check(t, err)
	read()
	if _, err := h.WriteResults(); !usage.Is(err) || !store.Outdated(h.results()) {
		t.Errorf("a writer got %v; outdated: %v", err, store.Outdated(h.results()))
	}
	check(t, lock.Release())
	if read(); store.Outdated(h.results()) {
		t.Error("it is not migrated once it is free")
	}
}
