package folder

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ablate/internal/disk"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// recordName is the file in which a folder says what was put in it, so that a trial's files can be told from
// the rest after its worker was killed. It holds the attempt's number in eight bytes, and then the record.
// The folder's worker keeps it locked.
const recordName = ".ablate-folder"

// record is a folder on disk.
type record struct {
	Layout layout
	From   string // the path that the trial's files are named from: the working folder, if that is inside

	path  string
	lock  *os.File
	stale bool // Layout is no longer the view's
	// unchanged caches the listing of each folder in which a trial wrote nothing. It holds while the folder is dated settled.
	unchanged map[string][]string
}

func (r *record) create(path, workdir string) (err error) {
	if r.path, r.Layout, r.From = path, (layout{}), workdir; filepath.IsAbs(workdir) {
		r.From = "."
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	if r.lock, err = os.OpenFile(filepath.Join(path, recordName), os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		_ = syscall.Flock(int(r.lock.Fd()), syscall.LOCK_EX) // where there are no locks, no folder counts as abandoned
	}
	return err
}

func (r *record) save() error {
	w := bufio.NewWriter(io.NewOffsetWriter(r.lock, 8))
	return errors.Join(gob.NewEncoder(w).Encode(r), w.Flush())
}

func (r *record) assign(path string, attempt int) error {
	if _, err := r.lock.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(attempt)), 0); err != nil {
		return err
	}
	return r.move(path)
}

func (r *record) move(path string) error {
	err := syscall.Rename(r.path, path)
	if err == nil {
		r.path = path
	}
	return err
}

func readRecord(path string) (r *record, attempt int, err error) {
	file, err := os.Open(filepath.Join(path, recordName))
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()
	r = &record{path: path}
	var number uint64
	if err = binary.Read(file, binary.BigEndian, &number); err == nil {
		err = gob.NewDecoder(file).Decode(r)
	}
	return r, int(number), err
}

// Unkept lists what an attempt has written that is still running, or was killed.
func Unkept(base, name string) (files []kept.File) {
	if r, _, err := readRecord(kept.WorkDir(base, name)); err == nil {
		for _, path := range r.written() {
			files = append(files, kept.Walk(filepath.Join(r.path, path), r.keptName(path))...)
		}
	}
	return files
}

// held reports whether the folder is still where this process put it.
func (r *record) held() bool {
	ours, _ := r.lock.Stat()
	there, _ := os.Stat(filepath.Join(r.path, recordName))
	return os.SameFile(ours, there)
}

func (r *record) discard() {
	_ = disk.Remove(r.path) // else the next worker tries
	_ = r.lock.Close()
}

// ErrSuperseded says that a later attempt at the trial has its folder.
var ErrSuperseded = errors.New("a later attempt has the trial's folder")

// collect saves the files of an earlier attempt that was killed or given up on, and removes its folder.
func collect(base, name string, attempt int) error {
	path := kept.WorkDir(base, name)
	if !disk.Exists(path) {
		return nil
	}
	r, earlier, err := readRecord(path)
	if earlier > attempt {
		return ErrSuperseded
	}
	if err == nil { // a power cut may have taken the record, and then the files cannot be trusted either
		if _, err := r.keepWritten(kept.Dir(base, name)); err != nil {
			return fmt.Errorf("keeping the files of attempt %d: %w", earlier, err)
		}
	}
	return disk.Remove(path)
}

// sparePrefix has the host's name, since locks may not reach across a shared home.
func sparePrefix() string {
	host, _ := os.Hostname() // uname does not fail
	return "spare-" + host + "-"
}

// removeAbandoned removes the spare folders of this host's workers that were killed.
func removeAbandoned(work string) {
	entries, _ := snapshot.List(work, 1<<20)
	for _, e := range entries {
		if path := filepath.Join(work, e.Name()); strings.HasPrefix(e.Name(), sparePrefix()) {
			if file, err := os.OpenFile(filepath.Join(path, recordName), os.O_RDWR, 0); err == nil {
				// An empty record may be about to be locked.
				if info, err := file.Stat(); err == nil && info.Size() > 0 && syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
					_ = disk.Remove(path)
				}
				_ = file.Close()
			}
		}
	}
}

// parentName stands for ".." among a trial's files.
const parentName = "_parent"

// keptName is the name among the trial's files of a path inside the folder.
func (r *record) keptName(path string) string {
	name, _ := filepath.Rel(r.From, path) // both are local
	up := 0
	for ; strings.HasPrefix(name, "../"); name = name[3:] {
		up++
	}
	return strings.Repeat(parentName+"/", up) + name
}

// keepWritten moves what the trial wrote to its files.
func (r *record) keepWritten(files string) ([]string, error) {
	// What has replaced the working folder, or one above it, has no name among the files.
	paths := slices.DeleteFunc(r.written(), func(path string) bool { return filepath.IsLocal(disk.Relative(path, r.From)) })
	for _, path := range paths {
		target, err := kept.Place(files, r.keptName(path))
		if err != nil {
			return nil, err
		}
		if err := move(filepath.Join(r.path, path), target); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// move renames a file or folder. A folder is merged into one that is there, and all else is replaced. It follows no link.
func move(from, to string) error {
	if syscall.Rename(from, to) == nil {
		return nil
	}
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if source.IsDir() {
		_ = os.Chmod(from, source.Mode()|0o700) // moving a folder changes its entry ".."
	}
	if target, err := os.Lstat(to); err != nil || !source.IsDir() || !target.IsDir() {
		return errors.Join(disk.Remove(to), os.Rename(from, to))
	}
	entries, _ := snapshot.List(from, 1<<30)
	for _, e := range entries {
		if err := move(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
			return err
		}
	}
	return os.Remove(from)
}

// settled is a date in 2004, in Unix seconds, that a folder is given once it has been listed. Adding, removing or
// replacing an entry changes the date, so a folder that still has it need not be listed again.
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
