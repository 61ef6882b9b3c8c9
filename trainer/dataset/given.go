package dataset

import (
	"context"
	"os"
	"path/filepath"

	"ablate/internal/usage"
)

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
