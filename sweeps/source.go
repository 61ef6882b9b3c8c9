package sweeps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"ablate/internal/usage"
	"ablate/sweeps/snapshot"
	"ablate/sweeps/syntax"
)

// Source is a sweep as its user gave it.
type Source struct {
	Path       string    `json:"path,omitempty"`    // absolute
	Builtin    string    `json:"builtin,omitempty"` // in place of Path
	Dir        string    `json:"dir"`
	Text       string    `json:"text"`
	Settings   []Setting `json:"settings,omitempty"`
	Home       string    `json:"home,omitempty"`        // where it was stored, to find files that have moved with it
	Workdir    string    `json:"workdir,omitempty"`     // where its program was found, from Dir
	NewCommand bool      `json:"new_command,omitempty"` // its command has been edited since 0.2.0 stored it
	Sent       bool      `json:"sent,omitempty"`        // from another machine, where its paths are

	Code     *snapshot.Snapshot `json:"-"` // what was sent with it
	Typed    string             `json:"-"` // the path as it was typed, for messages
	Root     *syntax.Node       `json:"-"` // Text, once parsed
	Accepted bool               `json:"-"` // Text is that of a stored sweep
	Hydra    bool               `json:"-"` // Text is the program's Hydra configuration, and so part of its code
	Old      *Summary           `json:"-"` // of the stored sweep, if 0.2.0 stored it
}

// Name is how messages refer to the file.
func (s Source) Name() string {
	if s.Builtin != "" {
		return "the built-in sweep " + s.Builtin
	}
	return cmp.Or(s.Typed, s.Path, "the command line")
}

// DefaultName is the sweep's name if the file gives none.
func (s Source) DefaultName() string {
	base := filepath.Base(s.Path)
	return cmp.Or(s.Builtin, strings.TrimSuffix(base, filepath.Ext(base)), base)
}

// Follow finds the folders of a stored sweep again after they were moved or copied together with the home.
func (s *Source) Follow(home string) {
	if s.Home == "" || home == "" || s.Home == home {
		return
	}
	beside := func(path string) (string, bool) {
		relative, err := filepath.Rel(s.Home, path) // it refuses all but an absolute path
		return filepath.Join(home, relative), err == nil && Exists(filepath.Join(home, relative))
	}
	// The original of a copy is still there, with code that must not run in the copy's name.
	_, copied := beside(s.Path)
	move := func(path *string) {
		if moved, found := beside(*path); found && (!Exists(*path) || copied && Within(filepath.Dir(s.Home), *path)) {
			*path = moved
		}
	}
	move(&s.Path)
	move(&s.Dir)
	for i := range s.Settings {
		move(&s.Settings[i].Dir)
		move(&s.Settings[i].Value)
	}
}

// Exists reports whether a path leads to a file or folder. Unlike disk.Exists, it does not count a broken link.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Within reports whether path lies in folder.
func Within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Setting is one --set argument.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Dir   string `json:"dir"` // where it was typed

	Kept bool `json:"-"` // from an earlier run
}

func (s Setting) String() string { return s.Key + "=" + s.Value }

// ParseSettings reads --set arguments that were typed in dir.
func ParseSettings(dir string, arguments []string) ([]Setting, error) {
	settings := make([]Setting, len(arguments))
	for i, argument := range arguments {
		key, value, _ := strings.Cut(argument, "=")
		settings[i] = Setting{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value), Dir: dir}
		if settings[i].Key == "" || settings[i].Value == "" || !utf8.ValidString(argument) {
			return nil, usage.Errorf("--set %q: write it as key=value, such as --set beta=0.5 or --set 'beta=[0.5,0.9]'", argument)
		}
	}
	return settings, nil
}

// Place is the setting as the origin of an error. The first error there is stored in mistake.
func (s Setting) Place(mistake *error) syntax.Place {
	origin := "--set " + s.String()
	if s.Kept {
		origin += " (kept from an earlier run; --unset " + s.Key + " forgets it)"
	}
	return syntax.Place{Origin: origin, Dir: s.Dir, Accepted: s.Kept, Mistake: mistake}
}

// Node reads the value as YAML only if it starts like a list, a mapping or quoted text,
// so that a path may hold a # or a colon.
func (s Setting) Node(mistake *error) *syntax.Node {
	if strings.IndexAny(s.Value, `[{"'`) == 0 {
		return syntax.Parse(s.Value, s.Place(mistake))
	}
	return &syntax.Node{Place: s.Place(mistake), Text: s.Value, Bare: true, Scalar: syntax.PlainScalar(s.Value)}
}

// Latest drops the settings that a later one replaces.
func Latest(settings []Setting) (current []Setting) {
	for _, s := range settings {
		current = slices.DeleteFunc(current, func(earlier Setting) bool {
			return earlier.Key == s.Key || isSeedKey(earlier.Key) && isSeedKey(s.Key)
		})
		current = append(current, s)
	}
	return current
}

func isSeedKey(key string) bool { return key == "seed" || key == "seeds" }
