package folder

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Files is the folder that holds what a trial wrote, while no attempt at it runs.
func Files(base, name string) string { return filepath.Join(base, "trials", name) }

// File is a file or link that a trial wrote.
type File struct {
	Name     string // from the program's working folder, with _parent for each ".."
	Path     string // where it is now
	Size     int64
	Modified time.Time
}

// List gives a trial's files by name, with those of an attempt that is running or was killed.
func List(base, name string) []File {
	files := map[string]File{}
	add(files, Files(base, name), ".")
	if r, _, err := readRecord(filepath.Join(base, "work", name)); err == nil {
		for _, path := range r.written() {
			add(files, filepath.Join(r.path, path), r.kept(path))
		}
	}
	return sorted(files)
}

// Walk gives the files under a folder, by name.
func Walk(dir string) []File {
	files := map[string]File{}
	add(files, dir, ".")
	return sorted(files)
}

func add(files map[string]File, top, name string) {
	_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error { // a running trial may remove what it has made
		if err != nil || e.IsDir() {
			return nil
		}
		if info, err := e.Info(); err == nil {
			inner := filepath.Join(name, strings.TrimPrefix(path, top))
			files[inner] = File{inner, path, info.Size(), info.ModTime()}
		}
		return nil
	})
}

func sorted(files map[string]File) []File {
	return slices.SortedFunc(maps.Values(files), func(a, b File) int { return strings.Compare(a.Name, b.Name) })
}

// Remove removes a file or a folder, even one with read-only parts. It follows no link.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error { // RemoveAll says what is still in the way
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Forget removes a trial's files, with those of an attempt that was killed.
func Forget(base, name string) error {
	return errors.Join(Remove(filepath.Join(base, "work", name)), Remove(Files(base, name)))
}
