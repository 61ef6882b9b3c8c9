package folder

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// settled is a time, in seconds, that no write gives a folder. One that still has it has had no entry added, removed or replaced.
const settled = 1 << 30

// written lists what is in the folder and was not put there. Of a new folder it lists only the top. It also
// drops from the layout what is no longer as it was put.
func (r *record) written() []string {
	if r.unchanged == nil {
		r.unchanged = map[string][]string{}
	}
	s := scan{record: r, intact: make([]string, 0, len(r.Layout))}
	if s.folder(".", r.topSettled()); len(s.intact) < len(r.Layout) {
		intact := make(layout, len(s.intact))
		for _, path := range s.intact {
			intact[path] = r.Layout[path]
		}
		r.Layout, r.stale = intact, true
	}
	return s.written
}

// scan looks at every file of a layout, since any may have been overwritten, but lists only the folders that have changed.
type scan struct {
	*record
	intact, written []string
}

func (s *scan) folder(dir string, isSettled bool) {
	descriptor, err := unix.Open(filepath.Join(s.path, dir), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	folder := os.NewFile(uintptr(descriptor), dir)
	defer func() { _ = folder.Close() }()
	paths, known := s.unchanged[dir]
	if isSettled = isSettled && known; !isSettled {
		names, _ := folder.Readdirnames(-1)
		paths = nil
		for _, name := range names {
			if name != "__pycache__" && name != recordName { // the first saves the next trial compiling again
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	foreign := false
	for _, path := range paths {
		var info unix.Stat_t
		switch e := s.Layout[path]; {
		case isSettled && e.Kind == link:
			s.intact = append(s.intact, path)
		case unix.Fstatat(descriptor, filepath.Base(path), &info, unix.AT_SYMLINK_NOFOLLOW) != nil:
		case !s.matches(path, e, &info):
			s.written, foreign = append(s.written, path), true
		default:
			if s.intact = append(s.intact, path); e.Kind == directory {
				s.folder(path, info.Mtim.Nano() == settled*1e9)
			}
		}
	}
	if !isSettled && !foreign && s.lock != nil { // without the lock, a trial may be running in it
		s.unchanged[dir] = paths
		_ = os.Chtimes(filepath.Join(s.path, dir), time.Time{}, time.Unix(settled, 0)) // else it is listed again
	}
}

func (s *scan) matches(path string, e entry, info *unix.Stat_t) bool {
	switch kind := info.Mode & unix.S_IFMT; e.Kind {
	case directory:
		return kind == unix.S_IFDIR
	case link:
		target, _ := os.Readlink(filepath.Join(s.path, path))
		return target == e.Source
	default:
		return e.Kind != 0 && kind == unix.S_IFREG && info.Size == e.Size && info.Mtim.Nano() == e.Time*1e9
	}
}

func (r *record) topSettled() bool {
	info, err := os.Lstat(r.path)
	return err == nil && info.ModTime().Equal(time.Unix(settled, 0))
}
