package home

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/durable"
	"ablate/internal/usage"
)

// contents matches all that ablate keeps in a home.
var contents = []string{"results.db*", "coordinator.json*", "lock", "temporal.log", "checkpoints", "cache", "trials", "work", "join"}

// Create makes the folder if it is missing, and then says so to notices. It keeps the home from other users and from git.
func (h Home) Create(notices io.Writer) error {
	if !h.Exists() {
		if err := os.MkdirAll(string(h), 0o700); err != nil {
			return usage.Errorf("creating the home: %w", err)
		}
		if _, err := fmt.Fprintf(notices, "Keeping results and checkpoints in a new home, %s\n", h); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(string(h))
	if err != nil {
		return err
	}
	_, err = os.Stat(h.results())
	// Before there are results, a folder named checkpoints is the user's.
	shared := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() != ".gitignore" && (err != nil || !slices.ContainsFunc(contents, func(pattern string) bool {
			ours, _ := filepath.Match(pattern, entry.Name()) // the patterns are valid
			return ours
		}))
	})
	if info, err := os.Stat(string(h)); err == nil && !shared && info.Mode()&0o077 != 0 {
		_ = os.Chmod(string(h), 0o700) // it may be another user's, such as a volume; what is put in it is private anyway
	}
	return h.ignore(shared)
}

// ignore writes the home's .gitignore, or adds to the user's. The folder is often inside a repository, where nobody means to commit it.
func (h Home) ignore(shared bool) error {
	text, err := os.ReadFile(h.path(".gitignore"))
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	var wanted []string
	for _, pattern := range contents {
		wanted = append(wanted, "/"+pattern)
	}
	if missing && shared {
		wanted = append(wanted, "/.gitignore")
	} else if missing {
		wanted = []string{"*"}
	}
	lines := strings.Fields(string(text))
	if wanted = slices.DeleteFunc(wanted, func(line string) bool { return slices.Contains(lines, line) }); len(wanted) == 0 || slices.Contains(lines, "*") {
		return nil
	}
	if len(text) > 0 {
		text = append(text, "\n# ablate's home\n"...)
	}
	return durable.Write(h.path(".gitignore"), func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%s%s\n", text, strings.Join(wanted, "\n"))
		return err
	})
}
