// Package home finds the folder that holds all state, and says who may use it.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps/kept"
)

const defaultName = ".ablate"

// Home is the absolute path of a folder of state. Nothing in it names that path, so it can be moved or copied.
type Home string

// Find resolves the --home flag: that folder, else ABLATE_HOME, else the nearest .ablate in the
// working directory or above, else .ablate here. The folder need not exist.
func Find(flag string) (Home, error) {
	if flag = cmp.Or(flag, os.Getenv("ABLATE_HOME")); flag != "" {
		if info, err := os.Stat(flag); err == nil && !info.IsDir() {
			return "", usage.Errorf("the home %s is not a folder", flag)
		}
		dir, err := filepath.Abs(flag)
		return Home(dir), err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := here; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, defaultName)); err == nil && info.IsDir() {
			return Home(filepath.Join(dir, defaultName)), nil
		}
		if dir == filepath.Dir(dir) {
			return Home(filepath.Join(here, defaultName)), nil
		}
	}
}

// Exists reports whether the folder is there.
func (h Home) Exists() bool {
	_, err := os.Stat(string(h))
	return err == nil
}

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

func (h Home) results() string { return h.path("results.db") }

// Checkpoints is the default checkpoint store.
func (h Home) Checkpoints() string { return h.path("checkpoints") }

// Cache is a folder for whatever can be made again, such as hashes and decoded data.
func (h Home) Cache() string { return h.path("cache") }

// TemporalLog is the file that Temporal's server and client log to.
func (h Home) TemporalLog() string { return h.path("temporal.log") }

// ReadResults opens results.db for reading. Without one, the error wraps store.ErrEmpty.
// While another host holds the home, it is an *ElsewhereError.
func (h Home) ReadResults() (*store.DB, error) {
	if err := h.checkHost(); err != nil {
		return nil, err
	}
	if unix.Access(h.results(), unix.W_OK) == nil {
		_ = h.migrate() // or else it is read through a copy
	}
	db, err := store.OpenReadOnly(h.results())
	if err != nil && h.spareForReader() {
		db, err = store.OpenReadOnly(h.results())
	}
	if err == nil {
		db.Killed = h.killed
	}
	return db, err
}

// killed stands in for a coordinator that is away. Workers that are still alive, or may be, train on.
func (h Home) killed(running []store.Attempt) []store.Attempt {
	if _, coordinated, err := h.Owner(); coordinated || err != nil {
		return nil
	}
	host := hostname()
	return slices.DeleteFunc(running, func(a store.Attempt) bool {
		return !a.InCoordinator && (a.Host != host || !errors.Is(syscall.Kill(a.PID, 0), syscall.ESRCH))
	})
}

// WriteResults opens results.db for writing, and creates it if the folder has none.
func (h Home) WriteResults() (*store.DB, error) {
	if !h.Exists() {
		return nil, usage.Errorf("%w in %s", store.ErrEmpty, h)
	}
	if err := h.checkHost(); err != nil {
		return nil, err
	}
	if err := h.migrate(); err != nil {
		return nil, err
	}
	return store.Open(h.results())
}

// migrate brings results.db to this release's format, unless a coordinator of an earlier one is using it.
func (h Home) migrate() error {
	if !store.Outdated(h.results()) {
		return nil
	}
	lock := h.lockFile()
	free, err := lock.TryRLock() // keeps coordinators out, but not others who migrate
	if err != nil {
		return fmt.Errorf("locking %s: %w", h, err)
	}
	defer func() { _ = lock.Unlock() }()
	if !free && store.Outdated(h.results()) {
		owner, _ := h.lastOwner()
		return usage.Errorf("an earlier release of ablate is running in %s, as process %d: stop it, and run this command again; its sweeps can then go on", h, owner.PID)
	}
	db, err := store.Open(h.results())
	if err != nil {
		return err
	}
	return db.Close()
}

// ElsewhereError says that a coordinator on another host holds the home.
type ElsewhereError struct {
	Home  Home
	Owner Owner
}

func (e *ElsewhereError) Error() string {
	return fmt.Sprintf("%s is in use on host %s (process %d), and only that host may open its database: run this command there "+
		"(if that process was killed, the home is free within two minutes)",
		e.Home, e.Owner.Host, e.Owner.PID)
}

// checkHost guards SQLite, whose locks and log cannot be trusted between hosts.
func (h Home) checkHost() error {
	owner, err := h.lastOwner()
	if errors.Is(err, os.ErrNotExist) || err == nil && owner.Local() {
		return nil
	}
	if err != nil {
		return err
	}
	if held, err := h.held(owner); err != nil || !held {
		return err
	}
	return &ElsewhereError{h, owner}
}

// RemoveTrialFolder removes what a trial wrote, finished or not. It follows no link, and ignores all but a plain name.
func (h Home) RemoveTrialFolder(name string) error {
	if name == "." || !filepath.IsLocal(name) || name != filepath.Base(name) {
		return nil
	}
	return kept.Remove(string(h), name)
}
