package kept

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"ablate/internal/disk"
)

// Stay is a trial's time on a worker without the home. Its file says which attempt the files there are of, and outlasts a kill.
// Whatever fails here only makes the next attempt fetch them.
type Stay struct {
	base, folder string
	lock         *flock.Flock
}

// forgetAfter is how long the files of a killed attempt wait for the trial to come back.
const forgetAfter = 7 * 24 * time.Hour

func stays(base string) string { return filepath.Join(base, "stays") }

// BeginStay also removes the files of trials that never came back.
func BeginStay(base, folder string) *Stay {
	entries, _ := os.ReadDir(stays(base))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > forgetAfter && entry.Name() != folder {
			old := newStay(base, entry.Name())
			if free, _ := old.lock.TryLock(); free {
				_ = Remove(base, old.folder)
				old.End()
			}
		}
	}
	_ = os.MkdirAll(stays(base), 0o700)
	s := newStay(base, folder)
	_ = s.lock.RLock()
	return s
}

func newStay(base, folder string) *Stay {
	return &Stay{base, folder, flock.New(filepath.Join(stays(base), folder))}
}

// Last is the attempt that was last noted, or 0.
func (s *Stay) Last() int {
	text, _ := os.ReadFile(s.lock.Path())
	attempt, _ := strconv.Atoi(string(text))
	return attempt
}

// Note says that the files are now an attempt's. It does nothing on nil.
func (s *Stay) Note(attempt int) {
	if s != nil {
		_ = os.WriteFile(s.lock.Path(), []byte(strconv.Itoa(attempt)), 0o600)
	}
}

// End leaves the note only if files are left too.
func (s *Stay) End() {
	if !disk.Exists(Dir(s.base, s.folder)) && !disk.Exists(WorkDir(s.base, s.folder)) {
		_ = os.Remove(s.lock.Path())
	}
	_ = s.lock.Close()
}

// Sent takes the note of files that are safe elsewhere. It comes before they are removed, or after a kill a part would pass for all.
func Sent(base, folder string) { _ = os.Remove(filepath.Join(stays(base), folder)) }
