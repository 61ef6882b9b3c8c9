package folder

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ablate/internal/lazy"
	"ablate/sweeps/kept"
)

// asideName is the folder for the checkpoints that a program could not read.
const asideName = ".ablate-unreadable"

var (
	// checkpointPath matches a path up to the end of a checkpoint, which may be a folder.
	checkpointPath = lazy.Regexp(`(?i)^(.*?/)??((checkpoint|ckpt|step|epoch)[-_=]?\d+(/|$)|[^/]*(\.(pth?|ckpt|pkl|pickle|np[yz]|tar|bin|safetensors|keras|h5|msgpack|joblib)|(checkpoint|ckpt|state|last|latest|progress|resume)[^/]*)$)`)
	unreadable     = lazy.Regexp(`(?i)PytorchStreamReader|EOFError|UnpicklingError|BadZipFile|JSONDecodeError|SafetensorError|Errno 22|` +
		`truncated|corrupt|unexpected (end|EOF)|no data left|not a zip|signature not found|cannot reshape array of size|Failed to read all data|` +
		`valid checkpoint|(no such|not ?found|no file).*(checkpoint|ckpt|step|epoch)[-_=]?\d+`)
)

// SetAside is given the output of a failed program. If that could not read a checkpoint of its own, which a kill has
// perhaps cut short, the newest one is moved out of its way, and the next time all. If it fails even then, they come back.
// SetAside names what it has moved.
func (f *Folder) SetAside(output string) (moved []string, err error) {
	if !unreadable().MatchString(output) && f.setAside == nil {
		return nil, nil
	}
	checkpoints, wroteOne := f.ownCheckpoints()
	switch {
	case wroteOne: // so it had got past reading them
		return nil, nil
	case len(checkpoints) == 0:
		for _, path := range f.setAside {
			err = errors.Join(err, os.Rename(f.aside(path), filepath.Join(f.path, path)))
		}
		f.setAside = nil
		return nil, err
	case f.setAside == nil:
		checkpoints = checkpoints[:1]
	}
	for _, path := range checkpoints {
		if err := errors.Join(os.MkdirAll(filepath.Dir(f.aside(path)), 0o777), move(filepath.Join(f.path, path), f.aside(path))); err != nil {
			return nil, err
		}
		f.setAside, moved = append(f.setAside, path), append(moved, f.keptName(path))
	}
	return moved, nil
}

// aside has an ending that keeps the program's globs from finding it.
func (f *Folder) aside(path string) string { return filepath.Join(f.path, asideName, path+"~") }

// ownCheckpoints lists those that earlier attempts wrote, the newest first, and says if this attempt has written one.
func (f *Folder) ownCheckpoints() (paths []string, wroteOne bool) {
	times := map[string]time.Time{}
	for _, top := range f.written() {
		for _, file := range kept.Walk(filepath.Join(f.path, top), top) {
			path := strings.TrimSuffix(checkpointPath().FindString(file.Name), "/")
			if path == "" || strings.HasPrefix(path, ".ablate") || strings.Contains("/"+path, "/wandb/") {
				continue
			}
			if _, listed := times[path]; !listed {
				paths = append(paths, path)
			}
			if wroteOne = wroteOne || file.Modified.After(f.entered); file.Modified.After(times[path]) {
				times[path] = file.Modified
			}
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return times[b].Compare(times[a]) })
	return paths, wroteOne
}
