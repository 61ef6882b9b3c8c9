package supervisor

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A scratch folder is locked while its supervisor lives, so the next supervisor can clear those whose supervisors were
// killed too. Its name has the host's, since locks may not reach across a shared TMPDIR.

const (
	randomLetters = 10
	lockedMark    = "locked" // made once the lock has been taken
)

func newScratchName() (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(os.TempDir(), "ablate-"+host+"-"+rand.Text()[:randomLetters]))
}

// holdScratch makes the folder, locks it until the process ends, and removes its abandoned kin.
func holdScratch(scratch string) error {
	temp, name := filepath.Split(scratch)
	marks, _ := fs.Glob(os.DirFS(filepath.Clean(temp)), name[:len(name)-randomLetters]+strings.Repeat("?", randomLetters)+"/"+lockedMark)
	for _, mark := range marks {
		other := filepath.Join(temp, filepath.Dir(mark))
		if folder, err := lock(other); err == nil {
			killStrays(other)
			_, _ = os.RemoveAll(other), syscall.Close(folder) // else the next supervisor tries
		}
	}
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	if _, err := lock(scratch); err != nil {
		return nil // some file systems have no locks; unmarked, the folder is left alone
	}
	return os.WriteFile(filepath.Join(scratch, lockedMark), nil, 0o600)
}

func lock(path string) (folder int, err error) {
	if folder, err = syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0); err != nil {
		return 0, err
	}
	if err = syscall.Flock(folder, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = syscall.Close(folder)
	}
	return folder, err
}
