// Package code fingerprints what a user's command runs, so that no table mixes the results of two versions
// of it unawares.
package code

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ablate/activities/ledger"
)

// commandEntry stands for the command among the files of a fingerprint.
const commandEntry = "(the command)"

// Take fingerprints the code of a command that runs in dir.
func Take(dir string, command *ledger.Command) (ledger.Code, error) {
	return NewWatcher(dir, command).Take()
}

// Changes names what differs between two fingerprints, such as "train.py" and "model.py (new)".
func Changes(before, now ledger.Code) (changes []string) {
	for name, hash := range now.Files {
		if old, ok := before.Files[name]; !ok {
			changes = append(changes, name+" (new)")
		} else if old != hash {
			changes = append(changes, name)
		}
	}
	for name := range before.Files {
		if _, ok := now.Files[name]; !ok {
			changes = append(changes, name+" (gone)")
		}
	}
	slices.Sort(changes)
	return changes
}

// Describe is the first few Changes, on one line.
func Describe(before, now ledger.Code) string {
	const most = 10
	changes := Changes(before, now)
	if len(changes) > most {
		changes = append(changes[:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(changes, ", ")
}

// Watcher takes fingerprints again and again, reading only what has changed. It is safe for concurrent use.
type Watcher struct {
	dir     string
	command *ledger.Command

	mu      sync.Mutex
	hashes  map[string]stamped[string]
	index   string // git's, once it has been found
	tracked stamped[[]string]
}

// stamped is something read from a file, and valid as long as that file stays the same.
type stamped[T any] struct {
	value T
	file  fs.FileInfo
}

// stamp trusts no file that was written a moment ago: a second write could fall on the same timestamp.
func stamp[T any](value T, file fs.FileInfo) stamped[T] {
	coarsest := 50 * time.Millisecond
	if file != nil && file.ModTime().Nanosecond() == 0 {
		coarsest = 2 * time.Second
	}
	if file == nil || time.Since(file.ModTime()).Abs() < coarsest {
		return stamped[T]{value: value}
	}
	return stamped[T]{value, file}
}

func (s stamped[T]) holdsFor(file fs.FileInfo) bool {
	return s.file != nil && file != nil && os.SameFile(s.file, file) && s.file.Size() == file.Size() && s.file.ModTime().Equal(file.ModTime())
}

// NewWatcher watches the code of a command that runs in dir.
func NewWatcher(dir string, command *ledger.Command) *Watcher {
	return &Watcher{dir: dir, command: command, hashes: map[string]stamped[string]{}}
}

// Take fingerprints the code as it is now.
func (w *Watcher) Take() (ledger.Code, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	names, err := w.files()
	if err != nil {
		return ledger.Code{}, fmt.Errorf("fingerprinting the code in %s: %w", w.dir, err)
	}
	command := sha256.Sum256(fmt.Appendf(nil, "%q %q", w.command.Template, w.command.Program.Program))
	files := map[string]string{commandEntry: short(command[:])}
	for _, name := range names {
		if hash, err := w.hash(name); err != nil {
			return ledger.Code{}, fmt.Errorf("fingerprinting the code: %w", err)
		} else if hash != "" && name != w.command.File {
			files[name] = hash
		}
	}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = io.WriteString(digest, name+"\x00"+files[name]) // a hash takes any write
	}
	return ledger.Code{Digest: short(digest.Sum(nil)), Files: files}, nil
}

func short(hash []byte) string { return hex.EncodeToString(hash[:8]) }

func (w *Watcher) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

// hash returns "" for what is not a file, such as a module's name or a tracked file that was deleted.
func (w *Watcher) hash(name string) (string, error) {
	info, err := os.Stat(w.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	if known := w.hashes[name]; known.holdsFor(info) {
		return known.value, nil
	}
	file, err := os.Open(w.path(name))
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	if err = errors.Join(err, file.Close()); err == nil {
		w.hashes[name] = stamp(short(digest.Sum(nil)), info)
	}
	return w.hashes[name].value, err
}
