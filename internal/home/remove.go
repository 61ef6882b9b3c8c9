package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveTrialFolder removes what a trial wrote, finished or not. It follows no link, and ignores all but a plain name.
func (h Home) RemoveTrialFolder(name string) error {
	if name == "." || !filepath.IsLocal(name) || name != filepath.Base(name) {
		return nil
	}
	return errors.Join(removeAll(filepath.Join(h.path("trials"), name)), removeAll(filepath.Join(h.path("work"), name)))
}

// removeAll also removes folders that are read-only.
func removeAll(top string) error {
	if os.RemoveAll(top) == nil {
		return nil
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // RemoveAll tells of what fails
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(top)
}
