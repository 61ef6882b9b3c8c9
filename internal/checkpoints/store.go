// Package checkpoints keeps copies of trials' checkpoint folders, in a folder or an S3-compatible store, or through the coordinator.
// A copy is whole or absent, and is checked when it is read.
package checkpoints

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ablate/internal/usage"
)

// ErrDamaged is the cause when a checkpoint is missing or fails its check, so that trying again is no use.
var ErrDamaged = errors.New("damaged checkpoint")

// ErrUnreadable is the cause when the folder to be saved is missing or closed to this process.
var ErrUnreadable = errors.New("the checkpoint folder cannot be read")

// partial follows the key of what an unfinished write has left.
const partial = ".partial"

// backend is where the archives lie.
type backend interface {
	// put stores what fill writes, whole or not at all. That is about size bytes.
	put(ctx context.Context, key string, size int64, fill func(io.Writer) error) error
	// get fails with fs.ErrNotExist if there is no such key.
	get(ctx context.Context, key string) (content io.ReadCloser, size int64, err error)
	// list returns the keys under a folder, or all of them for "", with those of unfinished writes.
	list(ctx context.Context, folder string) ([]string, error)
	// remove succeeds if there is no such key.
	remove(ctx context.Context, key string) error
	// reach says why the backend cannot be used from this host.
	reach(ctx context.Context) error
	io.Closer
}

// Store holds checkpoints by key. It is safe for concurrent use, also by many processes.
type Store struct {
	location string
	backend  backend
}

// Open takes a folder's path, or a URL such as s3://bucket?prefix=ablate/&endpoint=http://host:8333&use_path_style=true.
// It touches neither the disk nor the network.
func Open(ctx context.Context, location string) (*Store, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch {
	case !isURL:
		return &Store{location, folder(location)}, nil
	case scheme == "file":
		return &Store{location, folder(rest)}, nil
	case scheme == "s3":
		backend, err := openBucket(ctx, location)
		if err != nil {
			return nil, usage.Errorf("checkpoints at %s: %w", location, err)
		}
		return &Store{location, backend}, nil
	}
	return nil, usage.Errorf("checkpoints at %s: give a folder or an s3:// URL", location)
}

// Close releases the store's connections.
func (s *Store) Close() error { return s.backend.Close() }

// Reach says why the store cannot be used from this host: the folder or bucket must exist.
func (s *Store) Reach(ctx context.Context) error {
	if err := s.backend.reach(ctx); err != nil {
		return fmt.Errorf("checkpoints at %s: %w", s.location, err)
	}
	return nil
}

// Key names the nth checkpoint of an attempt. No key is written twice, so a worker that was given up on cannot
// overwrite its successor's: the claim tells attempts apart even if their trial was removed and made again.
func Key(trial string, attempt int, claim string, nth int, step int64) string {
	return fmt.Sprintf("%s/%d-%d-step%d%s", trial, attempt, nth, step, Suffix(claim))
}

// FilesKey names the archive of the files that an attempt wrote.
func FilesKey(trial string, attempt int, claim string) string {
	return fmt.Sprintf("%s/files-%d%s", trial, attempt, Suffix(claim))
}

// Suffix ends the keys of the attempt that a claim began.
func Suffix(claim string) string { return fmt.Sprintf("-%.8s.tar", strings.ToLower(claim)) }

// attemptOf returns the attempt that wrote a key, and false for a file that is not a checkpoint.
func attemptOf(key string) (attempt int, ok bool) {
	var nth, step int64
	_, err := fmt.Sscanf(path.Base(key), "%d-%d-step%d", &attempt, &nth, &step)
	if err != nil {
		_, err = fmt.Sscanf(path.Base(key), "files-%d-", &attempt)
	}
	return attempt, err == nil && fs.ValidPath(key) && strings.Count(key, "/") == 1 && strings.HasSuffix(strings.TrimSuffix(key, partial), ".tar")
}

// Save copies the folder dir into the store.
func (s *Store) Save(ctx context.Context, key, dir string) error {
	if err := s.backend.put(ctx, key, packedSize(dir), func(w io.Writer) error { return pack(w, dir) }); err != nil {
		return fmt.Errorf("saving checkpoint %s: %w", key, err)
	}
	return nil
}

// Restore makes the folder dir hold a checkpoint and nothing else. If that fails, it leaves dir empty.
func (s *Store) Restore(ctx context.Context, key, dir string) error {
	if !fs.ValidPath(key) {
		return errors.Join(fmt.Errorf("%w: %q is no key", ErrDamaged, key), empty(dir))
	}
	restore := Unpack
	if r, ok := s.backend.(*remote); ok {
		if r.reuse(ctx, key, dir) {
			return nil
		}
		restore = func(archive io.Reader, dir string) error { return r.known.unpack(key, archive, dir) }
	}
	archive, _, err := s.backend.get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		// An unmounted folder or a wrong bucket must not pass for lost checkpoints.
		if err = s.Reach(ctx); err == nil {
			err = fmt.Errorf("%w: it is not in %s", ErrDamaged, s.location)
		}
	}
	if err == nil {
		err = errors.Join(restore(archive, dir), archive.Close())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("restoring checkpoint %s: %w", key, err), empty(dir))
	}
	return nil
}

// Spare offers the folder that was saved under key, and is no longer needed, for a later Restore on this machine. It may be moved away.
func (s *Store) Spare(key, dir string) {
	if r, ok := s.backend.(*remote); ok && packedSize(dir) >= blockSize {
		r.spares.Put(key, dir)
	}
}

// Repack adds an archive's files and links to another, under a folder, and checks it.
func (s *Store) Repack(ctx context.Context, key, folder string, to Packer) error {
	content, _, err := s.backend.get(ctx, key)
	if err == nil {
		err = errors.Join(read(content, func(header *tar.Header, content io.Reader, _ int64) error {
			if header.Typeflag == tar.TypeDir {
				return nil
			}
			header.Name, header.Format, header.PAXRecords = path.Join(folder, header.Name), tar.FormatPAX, nil
			return to.write(header, content)
		}), content.Close())
	}
	if err != nil {
		return fmt.Errorf("reading checkpoint %s: %w", key, err)
	}
	return nil
}

// Scan goes through an archive's files and links, without checking it.
func (s *Store) Scan(ctx context.Context, key string, visit func(name string, info fs.FileInfo, content io.Reader) error) error {
	if !fs.ValidPath(key) {
		return fmt.Errorf("%w: %q is no key", ErrDamaged, key)
	}
	content, _, err := s.backend.get(ctx, key)
	if err != nil {
		return fmt.Errorf("reading checkpoint %s: %w", key, err)
	}
	defer func() { _ = content.Close() }()
	for archive := tar.NewReader(content); ; {
		switch header, err := next(archive); {
		case err == io.EOF:
			return nil
		case err != nil:
			return fmt.Errorf("reading checkpoint %s: %w", key, err)
		case header.Typeflag != tar.TypeDir:
			if err := visit(header.Name, header.FileInfo(), archive); err != nil {
				return err
			}
		}
	}
}

// Delete removes checkpoints. One that is not there is no error. Keys come from workers, so it passes over what is not one.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if _, ok := attemptOf(key); !ok {
			continue
		}
		if err := s.backend.remove(ctx, key); err != nil {
			return fmt.Errorf("removing checkpoint %s: %w", key, err)
		}
	}
	return nil
}

// List returns the keys of a trial's checkpoints, or of all for "", with what unfinished writes left.
// A key's first element is its trial. Other people's files in the same place are left out.
func (s *Store) List(ctx context.Context, trial string) ([]string, error) {
	keys, err := s.backend.list(ctx, trial)
	if err != nil {
		return nil, fmt.Errorf("listing checkpoints in %s: %w", s.location, err)
	}
	return slices.DeleteFunc(keys, func(key string) bool {
		_, ok := attemptOf(key)
		return !ok
	}), nil
}

// Written is List for a trial's attempts up to and including the given one.
func (s *Store) Written(ctx context.Context, trial string, attempt int) ([]string, error) {
	keys, err := s.List(ctx, trial)
	return slices.DeleteFunc(keys, func(key string) bool {
		writer, _ := attemptOf(key)
		return writer > attempt
	}), err
}
