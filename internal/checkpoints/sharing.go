package checkpoints

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"ablate/internal/durable"
)

// Homes that share a store each have a folder in it, since equal trials have equal ids in all of them.

// FolderFor names the folder of the home that identity describes.
func FolderFor(identity string) string {
	return fmt.Sprintf("home-%.6x", sha256.Sum256([]byte(identity)))
}

var homeFolder = regexp.MustCompile(`/(home-[0-9a-f]{12})/?$`)

// Within gives the location of a folder of a store. The folder "" is the store itself.
func Within(location, folder string) string {
	if folder == "" {
		return location
	}
	place, query := splitQuery(location)
	return strings.TrimSuffix(place, "/") + "/" + folder + query
}

// Through gives a home's location for a host that reaches the same store by another, or by the same if that is "".
func Through(other, location string) string {
	folderOf := func(location string) string {
		place, _ := splitQuery(location)
		return append(homeFolder.FindStringSubmatch(place), "", "")[1]
	}
	switch {
	case other == "":
		return location
	case folderOf(other) == folderOf(location):
		return other
	}
	return Within(other, folderOf(location))
}

func splitQuery(location string) (place, query string) {
	if at := strings.Index(location, "?"); at >= 0 && strings.HasPrefix(location, "s3://") {
		return location[:at], location[at:]
	}
	return location, ""
}

// Take copies archives from another store, and skips those that it lacks. On one file system that takes no room.
func (s *Store) Take(ctx context.Context, from *Store, keys []string) error {
	source, fromFolder := from.backend.(folder)
	target, toFolder := s.backend.(folder)
	for _, key := range keys {
		if fromFolder && toFolder && target.link(key, source.path(key)) == nil {
			continue
		}
		archive, size, err := from.backend.get(ctx, key)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = errors.Join(s.backend.put(ctx, key, size, func(w io.Writer) error {
				_, err := io.Copy(w, archive)
				return err
			}), archive.Close())
		}
		if err != nil {
			return fmt.Errorf("copying checkpoint %s to %s: %w", key, s.location, err)
		}
	}
	return nil
}

// Protect closes archives to other users, with their trials' folders. Release 0.2.0 left them open.
func (s *Store) Protect(keys []string) {
	if f, ok := s.backend.(folder); ok {
		for _, key := range keys {
			_ = os.Chmod(f.path(key), 0o600) // it may be gone, or on a file system without modes
			_ = os.Chmod(f.path(path.Dir(key)), 0o700)
		}
	}
}

func (f folder) link(key, original string) error {
	if _, err := os.Stat(original); err != nil {
		return err
	}
	trial := filepath.Dir(f.path(key))
	if err := os.MkdirAll(trial, 0o700); err != nil {
		return err
	}
	if err := os.Link(original, f.path(key)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(durable.SyncFolder(trial), durable.SyncFolder(string(f)))
}
