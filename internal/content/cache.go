// Package content brings the files that a sweep needs, its code and data, from the coordinator to a worker.
// A file is named by its SHA-256, or the start of that, and may have an extension.
package content

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"ablate/internal/disk"
	"ablate/internal/lazy"
	"ablate/internal/wait"
	"ablate/sweeps/kept"
)

// Source reads a file from an offset.
type Source func(ctx context.Context, name string, from int64) (io.ReadCloser, error)

// Cache is a folder that all workers of a machine share. It keeps what any of them is using,
// and within Limit bytes in all, what was used last.
type Cache struct {
	Dir   string
	Limit int64
}

var validName = lazy.Regexp(`^[0-9a-f]{32,64}(\.\w+)?$`)

const partial = ".partial"

func (c Cache) files() string { return filepath.Join(c.Dir, "files") }

// lists has a file for each set of names that was asked for. Those who use the set keep it locked.
func (c Cache) lists() string { return filepath.Join(c.Dir, "lists") }

// Fetch gives a folder that holds the files, among others, until ctx ends. A size of 0 is unknown.
func (c Cache) Fetch(ctx context.Context, source Source, sizes map[string]int64, notify func(string)) (dir string, err error) {
	names := slices.Sorted(maps.Keys(sizes))
	if i := slices.IndexFunc(names, func(name string) bool { return !validName().MatchString(name) }); i >= 0 {
		return "", fmt.Errorf("%q names no content", names[i])
	}
	list, err := c.hold(names)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() {
		_ = list.Close()
		time.AfterFunc(time.Minute, c.Trim) // by then an edited sweep has asked again
	})
	var bytes int64
	missing := slices.DeleteFunc(names, func(name string) bool { return disk.Exists(filepath.Join(c.files(), name)) })
	for _, name := range missing {
		bytes += sizes[name] - kept.Size(filepath.Join(c.files(), name+partial))
	}
	if len(missing) == 0 {
		return c.files(), nil
	}
	c.trim(bytes)
	var room syscall.Statfs_t
	if syscall.Statfs(c.Dir, &room) == nil && room.Blocks > 0 && bytes > int64(room.Bavail)*int64(room.Bsize) {
		return "", fmt.Errorf("%s has no room for %d MiB more; set XDG_CACHE_HOME to a folder on a larger disk", c.Dir, bytes>>20)
	}
	if bytes > 0 {
		notify(fmt.Sprintf("fetching %d file(s), %.1f MiB, from the coordinator into %s", len(missing), float64(bytes)/(1<<20), c.Dir))
	}
	group, fetching := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, name := range missing {
		if fetching.Err() == nil {
			group.Go(func() error { return c.fetch(fetching, source, name) })
		}
	}
	return c.files(), cmp.Or(group.Wait(), ctx.Err())
}

// fetch goes on from what any earlier worker got.
func (c Cache) fetch(ctx context.Context, source Source, name string) error {
	path := filepath.Join(c.files(), name)
	file, err := os.OpenFile(path+partial, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		if !wait.Sleep(ctx, 10*time.Millisecond, nil) {
			return ctx.Err()
		}
	}
	if disk.Exists(path) { // another worker was quicker
		return disk.Remove(path + partial)
	}
	digest := sha256.New()
	has, err := io.Copy(digest, file)
	if err != nil {
		return err
	}
	rest, err := source(ctx, name, has)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, digest), rest)
	if err = errors.Join(err, rest.Close(), file.Sync()); err != nil {
		return err
	}
	if hash, _, _ := strings.Cut(name, "."); !strings.HasPrefix(fmt.Sprintf("%x", digest.Sum(nil)), hash) {
		return errors.Join(fmt.Errorf("%w: %s", ErrChanged, name), file.Truncate(0))
	}
	return os.Rename(path+partial, path)
}

// ErrChanged is the cause when what the coordinator sent is not what was asked for.
var ErrChanged = errors.New("a file has changed on the coordinator's machine since the sweep was stored")

func spareName(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// Put moves a folder into the cache, if that is on the same file system.
func (c Cache) Put(key, dir string) {
	if list, err := c.hold([]string{spareName(key)}); err == nil {
		_ = os.Rename(dir, filepath.Join(c.files(), spareName(key)))
		_ = list.Close()
		c.Trim()
	}
}

// Take moves such a folder back, in the place of dir, if the cache still has it. Nothing says that it is sound.
func (c Cache) Take(key, dir string) bool {
	spare := filepath.Join(c.files(), spareName(key))
	if !disk.Exists(spare) {
		return false
	}
	defer c.lock()()
	return cmp.Or(disk.Remove(dir), os.MkdirAll(filepath.Dir(dir), 0o700), os.Rename(spare, dir)) == nil
}

// lock keeps one worker from trimming while another begins to use a list.
func (c Cache) lock() (unlock func()) {
	lock := flock.New(filepath.Join(c.Dir, "lock"))
	_ = lock.Lock() // without locks, nothing is trimmed
	return func() { _ = lock.Close() }
}

func (c Cache) hold(names []string) (*flock.Flock, error) {
	if err := errors.Join(os.MkdirAll(c.files(), 0o700), os.MkdirAll(c.lists(), 0o700)); err != nil {
		return nil, err
	}
	defer c.lock()()
	text := []byte(strings.Join(names, "\n"))
	list := flock.New(filepath.Join(c.lists(), fmt.Sprintf("%.12x", sha256.Sum256(text))))
	if err := os.WriteFile(list.Path(), text, 0o600); err != nil {
		return nil, err
	}
	_ = list.RLock()
	return list, nil
}

// Trim removes what is beyond the limit. What it cannot remove stays until the next time.
func (c Cache) Trim() { c.trim(0) }

func (c Cache) trim(coming int64) {
	defer c.lock()()
	type list struct {
		path string
		rank int64 // lower for those to keep
	}
	var lists []list
	entries, _ := os.ReadDir(c.lists())
	for _, entry := range entries {
		lock := flock.New(filepath.Join(c.lists(), entry.Name()))
		l := list{lock.Path(), math.MinInt64}
		if info, err := entry.Info(); err == nil {
			if free, _ := lock.TryLock(); free {
				l.rank = -info.ModTime().UnixNano()
			}
		}
		_ = lock.Close()
		lists = append(lists, l)
	}
	slices.SortFunc(lists, func(a, b list) int { return cmp.Compare(a.rank, b.rank) })
	wanted, total := map[string]bool{}, coming
	for _, l := range lists {
		text, _ := os.ReadFile(l.path)
		names := slices.DeleteFunc(strings.Fields(string(text)), func(name string) bool { return wanted[name] })
		var bytes int64
		for _, name := range names {
			bytes += kept.Size(filepath.Join(c.files(), name)) + kept.Size(filepath.Join(c.files(), name+partial))
		}
		if l.rank != math.MinInt64 && (total+bytes > c.Limit || bytes == 0 && len(names) > 0) {
			_ = os.Remove(l.path)
			continue
		}
		total += bytes
		for _, name := range names {
			wanted[name] = true
		}
	}
	entries, _ = os.ReadDir(c.files())
	for _, entry := range entries {
		if !wanted[strings.TrimSuffix(entry.Name(), partial)] {
			_ = disk.Remove(filepath.Join(c.files(), entry.Name()))
		}
	}
}
