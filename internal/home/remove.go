package home

import (
	"errors"
	"path/filepath"

	"ablate/internal/disk"
)

// RemoveTrialFolder removes what a trial wrote, finished or not. It follows no link, and ignores all but a plain name.
func (h Home) RemoveTrialFolder(name string) error {
	if name == "." || !filepath.IsLocal(name) || name != filepath.Base(name) {
		return nil
	}
	return errors.Join(disk.Remove(filepath.Join(h.Trials(), name)), disk.Remove(filepath.Join(h.path("work"), name)))
}
