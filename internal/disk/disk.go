// Package disk has the operations on files that the standard library lacks.
package disk

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"ablate/internal/usage"
)

// Hash is the SHA-256 of a regular file, in hex.
func Hash(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", usage.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, file.Close())
}

// SameContent reports whether two files can be read, and are equal.
func SameContent(a, b string) bool {
	first, err := Hash(a)
	if err != nil {
		return false
	}
	second, _ := Hash(b)
	return first == second
}

// Remove removes a file or a folder, even one with read-only parts. It follows no link.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, _ error) error { // RemoveAll says what is still in the way
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Exists reports whether anything is at a path, even a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Full reports whether a folder's disk has less than 16 MiB free.
func Full(dir string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < 16<<20
}

// CacheLimit is how many bytes a cache may take: 6 GiB, or what ABLATE_CACHE_GIB says.
func CacheLimit() (int64, error) {
	limit := cmp.Or(os.Getenv("ABLATE_CACHE_GIB"), "6")
	gib, err := strconv.ParseFloat(limit, 64)
	if err != nil || !(gib >= 0) {
		return 0, usage.Errorf("ABLATE_CACHE_GIB is %q, and must be a number from 0 up", limit)
	}
	return int64(min(gib, 1<<30) * (1 << 30)), nil
}

// Relative is the way from one absolute path to another.
func Relative(from, to string) string {
	path, _ := filepath.Rel(from, to)
	return path
}

// From is where a path leads when it is followed from dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
