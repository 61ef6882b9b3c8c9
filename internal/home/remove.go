package home

import (
	"path/filepath"

	"ablate/sweeps/kept"
)

// RemoveTrialFolder removes what a trial wrote, finished or not. It follows no link, and ignores all but a plain name.
func (h Home) RemoveTrialFolder(name string) error {
	if name == "." || !filepath.IsLocal(name) || name != filepath.Base(name) {
		return nil
	}
	return kept.Remove(string(h), name)
}
