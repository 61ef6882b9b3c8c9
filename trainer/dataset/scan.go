package dataset

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
)

// Scanner makes manifests. The zero value remembers nothing and says nothing.
type Scanner struct {
	// Cache is a folder for what has been learnt of each file, so that none is hashed or checked twice.
	Cache string
	// Notify gets notices and progress, one line at a time.
	Notify func(string)
}

func (s Scanner) notify(format string, args ...any) {
	if s.Notify != nil {
		s.Notify(fmt.Sprintf(format, args...))
	}
}

// Scan lists, checks and splits the data. A missing or empty folder and a damaged file are usage errors.
func (s Scanner) Scan(ctx context.Context, folders Folders) (*Manifest, error) {
	m, err := blank(folders)
	if err != nil {
		return nil, err
	}
	for _, r := range m.roles() {
		if *r.folder == "" {
			continue
		}
		files, err := s.usable(ctx, r, "data."+r.name, *r.folder)
		if err != nil {
			return nil, err
		}
		if *r.val == "" {
			if len(files) < 2 {
				return nil, usage.Errorf("data.%s: %s has one %s, and training and validation need one each: add more, or set data.val_%s",
					r.name, *r.folder, r.noun, r.name)
			}
			r.set.Training, r.set.Validation = split(files)
			continue
		}
		if r.set.Validation, err = s.usable(ctx, r, "data.val_"+r.name, *r.val); err != nil {
			return nil, err
		}
		held, all := byHash(r.set.Validation), len(files)
		r.set.Training = slices.DeleteFunc(files, func(f File) bool { return held[f.Hash].Hash != "" })
		if len(r.set.Training) == 0 {
			return nil, usage.Errorf("data.%s: every %s in %s is also in data.val_%s, which leaves none to train on", r.name, r.noun, *r.folder, r.name)
		}
		if both := all - len(r.set.Training); both > 0 {
			s.notify("data.%s: not training on %s that data.val_%s also has", r.name, spelling.Counted(both, r.noun), r.name)
		}
	}
	return m, nil
}

// blank is a manifest with absolute folders and no files yet.
func blank(folders Folders) (*Manifest, error) {
	m := &Manifest{Version: Version, Folders: folders}
	m.Images.Synthetic, m.Audio.Synthetic = folders.Images == "", folders.Audio == ""
	m.Responses.Synthetic = m.Images.Synthetic && m.Audio.Synthetic && folders.Responses == ""
	for _, r := range m.roles() {
		if *r.folder == "" && *r.val != "" {
			return nil, usage.Errorf("data.val_%s needs data.%s", r.name, r.name)
		}
		for _, folder := range []*string{r.folder, r.val} {
			if *folder == "" {
				continue
			}
			var err error
			if *folder, err = filepath.Abs(*folder); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

// usable is a folder's distinct files that can be trained on, in the order of their hashes.
func (s Scanner) usable(ctx context.Context, r role, key, folder string) ([]File, error) {
	found, err := s.survey(ctx, r.kind, key, folder, true)
	if err != nil {
		return nil, err
	}
	var files []File
	var damaged []string
	passed := map[string][]string{}
	for _, f := range found {
		switch {
		case f.Damage != "":
			damaged = append(damaged, fmt.Sprintf("%q: %s", f.Path.in(folder), f.Damage))
		case f.Useless != "":
			passed[f.Useless] = append(passed[f.Useless], string(f.Path))
		default:
			files = append(files, f.File)
		}
	}
	if n, shown := len(damaged), 20; n > 0 {
		if n > shown {
			damaged = append(damaged[:shown], fmt.Sprintf("and %d more", n-shown))
		}
		return nil, usage.Errorf("%s: %s cannot be read; repair or remove:\n  %s", key, spelling.Counted(n, "file"), strings.Join(damaged, "\n  "))
	}
	var notices []string
	for why, names := range passed {
		notices = append(notices, fmt.Sprintf("passed over %s (%s): %s", spelling.Counted(len(names), "file"), some(names), why))
	}
	slices.Sort(notices)
	if len(files) == 0 {
		return nil, usage.Errorf("%s: %s", key, strings.Join(append([]string{folder + " has no usable " + r.noun + "s"}, notices...), "; "))
	}

	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Hash, b.Hash) })
	all := len(files)
	if files = slices.CompactFunc(files, func(a, b File) bool { return a.Hash == b.Hash }); len(files) < all {
		notices = append(notices, "passed over "+spelling.Counted(all-len(files), "file")+" with the same content as another")
	}
	for _, notice := range notices {
		s.notify("%s: %s", key, notice)
	}
	return files, nil
}

// split holds out one file in ten by its hash, so that no file changes sides when others come or go.
// Only in a folder so small that a side would be empty does the first file go over to it.
func split(files []File) (training, validation []File) {
	for _, f := range files {
		if n, _ := strconv.ParseUint(f.Hash[len(f.Hash)-8:], 16, 32); n%10 == 0 {
			validation = append(validation, f)
		} else {
			training = append(training, f)
		}
	}
	switch {
	case len(validation) == 0:
		return training[1:], training[:1:1]
	case len(training) == 0:
		return validation[:1:1], validation[1:]
	}
	return training, validation
}

// Given is a manifest that holds out everything in the paths that a user names, each a file or a folder.
// An empty path gives an empty set.
func (s Scanner) Given(ctx context.Context, image, audio, response string) (*Manifest, error) {
	m := &Manifest{Version: Version}
	for i, r := range m.roles() {
		given, flag := []string{image, audio, response}[i], []string{"--image", "--audio", "--response"}[i]
		if given == "" {
			continue
		}
		path, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, usage.Errorf("%s: %s: %s", flag, given, cause(err))
		}
		if info.IsDir() {
			*r.folder = path
			if r.set.Validation, err = s.usable(ctx, r, flag, path); err != nil {
				return nil, err
			}
			continue
		}
		f := finding{File: File{Path: Path(filepath.Base(path)), Size: info.Size()}}
		if f.Hash, err = shortHash(path); err == nil {
			err = f.check(ctx, path, r.kind)
		}
		switch {
		case err != nil:
			return nil, usage.Errorf("%s: %s: %s", flag, given, cause(err))
		case f.Useless != "":
			return nil, usage.Errorf("%s: %s is %s", flag, given, f.Useless)
		}
		*r.folder, r.set.Validation = filepath.Dir(path), []File{f.File}
	}
	return m, nil
}
