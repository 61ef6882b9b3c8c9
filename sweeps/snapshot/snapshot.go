// Package snapshot copies a project's source and configuration, so that all trials of a sweep run the same code
// whatever happens to the project meanwhile.
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
)

// Snapshot is a project at one moment. Paths start from the project's root, and may lead out of it by "..".
type Snapshot struct {
	Dir     string // the sweep file's folder
	Back    string // the way from there to the root
	Workdir string // where the program starts
	Commit  string // git's, ending in + if the code differed from it; "" without one
	Command string // a digest of the command
	Files   []File // sorted by path
	// Programs lists the folders of the scripts that the command runs.
	Programs []string `json:",omitempty"`
	// Live lists the source files that are read from the project itself: those that git ignores, and secrets.
	// It is just "." if the sweep names its inputs.
	Live []string

	// Data lists the project's folders of data.
	Data []string `json:",omitempty"`

	contents contents // nil after Parse
}

// File is one file of a snapshot.
type File struct {
	Path       string
	Hash       string
	Executable bool `json:",omitempty"`
	Code       bool `json:",omitempty"` // a change to it is a change of code, unlike one to a document
	Unstored   bool `json:",omitempty"` // an input that is a secret or too large: only its hash is kept
}

// Hashes are those of the contents that are stored, each once.
func (s *Snapshot) Hashes() (hashes []string) {
	for _, f := range s.Files {
		if !f.Unstored {
			hashes = append(hashes, f.Hash)
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// Above is how many levels above the project relative paths are to lead where they did.
func (s *Snapshot) Above() int {
	levels := 3
	for _, f := range s.Files {
		levels = max(levels, strings.Count(f.Path, "../"))
	}
	return levels
}

// Manifest is the snapshot without its contents, as JSON.
func (s *Snapshot) Manifest() []byte {
	manifest, _ := json.Marshal(s) // it holds only text and flags
	return manifest
}

// Parse undoes Manifest.
func Parse(manifest []byte) (*Snapshot, error) {
	s := &Snapshot{}
	if err := json.Unmarshal(manifest, s); err != nil {
		return nil, fmt.Errorf("reading the stored code: %w", err)
	}
	return s, nil
}

// ID differs between any two snapshots that do.
func (s *Snapshot) ID() string { return digest(s.Manifest()) }

// Fingerprint is equal for snapshots with the same command and code.
func (s *Snapshot) Fingerprint() string {
	code, _ := json.Marshal(s.code()) // a map is written in the order of its keys
	return digest(code)
}

// Root finds the project's root from the sweep file's folder, which may have moved.
func (s *Snapshot) Root(dir string) string { return filepath.Join(resolved(dir), s.Back) }

// commandName stands for the command among the names of changed files.
const commandName = "(the command)"

func (s *Snapshot) code() map[string]string {
	hashes := map[string]string{commandName: s.Command + s.Workdir}
	for _, f := range s.Files {
		if f.Code {
			hashes[f.Path] = f.Hash
		}
	}
	return hashes
}

// Changes names the code that differs from an earlier snapshot's, such as "train.py" and "model.py (new)".
func (s *Snapshot) Changes(earlier *Snapshot) (changes []string) {
	before, now := earlier.code(), s.code()
	for name, hash := range now {
		if old, ok := before[name]; !ok {
			changes = append(changes, name+" (new)")
		} else if old != hash {
			changes = append(changes, name)
		}
	}
	for name := range before {
		if _, ok := now[name]; !ok {
			changes = append(changes, name+" (gone)")
		}
	}
	slices.Sort(changes)
	return changes
}

// ChangesSince is Changes for a sweep that was stored without a snapshot, and has only the short hashes of its code
// by their paths from the sweep file's folder.
func ChangesSince(hashes map[string]string, source *Source) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		now := source.CommandDigest()
		if name != commandName {
			now, _ = disk.Hash(disk.From(source.Dir, name)) // a file that cannot be read has changed
		}
		if !strings.HasPrefix(now, hashes[name]) {
			changes = append(changes, name)
		}
	}
	return changes
}

// Some joins the first few names.
func Some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
