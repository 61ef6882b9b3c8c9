package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// markKey names the file by which a home's store is known. In any other, such as a mistyped prefix or an empty
// mount point, each checkpoint would be taken for damaged, and its trial would start over.
const markKey = ".ablate-coordinator"

// Mark leaves a coordinator's id in the store, in place of any other.
func (s *Store) Mark(ctx context.Context, id string) error {
	err := s.backend.put(ctx, markKey, 0, func(w io.Writer) error {
		_, err := io.WriteString(w, id)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing to the checkpoints at %s: %w", s.location, err)
	}
	return nil
}

// CheckMark fails unless this is the store that was marked with id.
func (s *Store) CheckMark(ctx context.Context, id string) error {
	found, err := s.Marked(ctx)
	if err == nil && found != id {
		err = fmt.Errorf("%s is not where the coordinator keeps its checkpoints", s.location)
	}
	return err
}

// Mounted fails if a store that was marked no longer is, as when its file system has gone from under it.
func (s *Store) Mounted(ctx context.Context) error {
	found, err := s.Marked(ctx)
	if err == nil && found == "" {
		err = fmt.Errorf("%s has lost its file %s: mount it again or, if it was deleted, restart the coordinator", s.location, markKey)
	}
	return err
}

// Marked gives the id that the store was last marked with, or "".
func (s *Store) Marked(ctx context.Context) (string, error) {
	var found []byte
	mark, _, err := s.backend.get(ctx, markKey)
	if err == nil {
		found, err = io.ReadAll(io.LimitReader(mark, 256))
		err = errors.Join(err, mark.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("checkpoints at %s: %w", s.location, err)
	}
	return string(found), nil
}
