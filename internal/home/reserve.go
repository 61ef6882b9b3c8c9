package home

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"

	"ablate/internal/checkpoints"
	"ablate/results/store"
)

// SQLite needs room even to delete, so a home sets some aside in a file: enough to empty the write-ahead log
// into the database, and then for small transactions. All of this is done as far as the disk allows.
const (
	reserveSize = 8 << 20
	readerShare = 128 << 10 // for the log's index
)

func (h Home) reserve() string { return h.results() + "-reserve" }

func (h Home) reserved() int64 {
	info, err := os.Stat(h.reserve())
	if err != nil {
		return 0
	}
	return info.Size()
}

// Reserve sets the room aside, but no more than a quarter of what is left.
func (h Home) Reserve() { h.reserveUpTo(min(reserveSize, (store.Room(string(h))+h.reserved())/4)) }

func (h Home) reserveUpTo(size int64) {
	if file, err := os.OpenFile(h.reserve(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), size-h.reserved()) // a file system may compress zeros away
		_ = file.Close()
	}
}

// FreeReserve gives the room to the file system, until restore is called.
func (h Home) FreeReserve() (restore func()) {
	size := h.reserved()
	if size == 0 || os.Truncate(h.reserve(), 0) != nil {
		return func() {}
	}
	return func() { h.reserveUpTo(size) }
}

// MakeRoomToRemove stands in for the reserve on a full disk, where an earlier release left none. It deletes what can
// be made again, and the checkpoints that are to go with these sweeps.
func (h Home) MakeRoomToRemove(ctx context.Context, sweeps []string) {
	if _, err := os.Stat(h.results()); err != nil || store.Room(string(h))+h.reserved() > 1<<20 {
		return
	}
	_ = os.Truncate(h.TemporalLog(), 0)
	cached, _ := os.ReadDir(h.Cache())
	for _, entry := range cached {
		if cacheFile.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(h.Cache(), entry.Name()))
		}
	}
	if _, running, err := h.Owner(); err == nil && !running && h.Contains(h.Checkpoints()) {
		keys, _ := store.SoleCheckpoints(h.results(), sweeps)
		if objects, err := checkpoints.Open(ctx, h.Checkpoints()); err == nil {
			_ = objects.Delete(ctx, keys...)
		}
	}
}

// cacheFile tells ablate's from the user's, in a folder that was there before the home.
var cacheFile = regexp.MustCompile(`^[0-9a-f]{24}\.[a-z]+$`)

// spareForReader frees a little of the room if the disk is full, so that the user can see what to remove.
func (h Home) spareForReader() bool {
	size := h.reserved()
	return size > 0 && store.Room(string(h)) < readerShare && os.Truncate(h.reserve(), max(0, size-readerShare)) == nil
}
