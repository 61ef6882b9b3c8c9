// Package kept finds the files that trials wrote, under a base folder: the home, or a remote worker's cache.
package kept

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ablate/internal/disk"
)

// Dir holds what a trial wrote, while no attempt at it runs.
func Dir(base, folder string) string { return filepath.Join(base, "trials", folder) }

// WorkDir is where an attempt at it runs.
func WorkDir(base, folder string) string { return filepath.Join(base, "work", folder) }

// File is a file or link that a trial wrote.
type File struct {
	Name     string // from the program's working folder, with _parent for each ".."
	Path     string // where it is now
	Size     int64
	Modified time.Time
}

// Walk lists the files under a path, and names them as if that path were called name.
func Walk(top, name string) (files []File) {
	_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error { // a running trial may remove what it has made
		if err != nil || e.IsDir() {
			return nil
		}
		if info, err := e.Info(); err == nil {
			files = append(files, File{filepath.Join(name, strings.TrimPrefix(path, top)), path, info.Size(), info.ModTime()})
		}
		return nil
	})
	return files
}

// List gives the files under a folder, by name. Newer files join them, and replace those of the same name.
func List(dir string, newer ...File) []File {
	files := append(newer, Walk(dir, ".")...)
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name })
}

// Place makes the folders for a file of that name under dir, and gives its path. It replaces what is in their way, and follows no link.
func Place(dir, name string) (path string, err error) {
	if above := filepath.Dir(name); above != "." {
		if path, err = Place(dir, above); err != nil {
			return "", err
		} else if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			if err := os.Remove(path); err != nil {
				return "", err
			}
		}
	}
	path = filepath.Join(dir, name)
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

// Size is that of all the files under a folder.
func Size(dir string) (bytes int64) {
	for _, file := range Walk(dir, ".") {
		bytes += file.Size
	}
	return bytes
}

// Remove removes a trial's files, with those of an attempt that was killed.
func Remove(base, folder string) error {
	return errors.Join(disk.Remove(WorkDir(base, folder)), disk.Remove(Dir(base, folder)))
}
