package store

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// OnNetwork reports whether dir is on a file system that other hosts may share.
func OnNetwork(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && networked(&info)
}

// Room is how many bytes are free on the file system of dir, or 0 if that is unknown.
func Room(dir string) int64 {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return 0
	}
	return int64(min(info.Bavail, 1<<32)) * int64(info.Bsize)
}

// frozen reports whether the database was closed cleanly in a folder where SQLite could not
// create the index of a write-ahead log, such as an archive's.
func frozen(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err != nil && unix.Access(filepath.Dir(path), unix.W_OK) != nil
}
