package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// markKey names the file by which workers know their coordinator's store. In any other, such as a mistyped
// prefix or an empty mount point, they would take each checkpoint for damaged and start its trial over.
const markKey = ".ablate-coordinator"

// Mark leaves a coordinator's id in the store, in place of any other.
func (s *Store) Mark(ctx context.Context, id string) error {
	err := s.shelf.put(ctx, markKey, func(w io.Writer) error {
		_, err := io.WriteString(w, id)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing to the checkpoints at %s: %w", s.location, err)
	}
	return nil
}

// Unmark undoes Mark.
func (s *Store) Unmark(ctx context.Context) error { return s.shelf.remove(ctx, markKey) }

// CheckMark fails unless this is the store that was marked with id.
func (s *Store) CheckMark(ctx context.Context, id string) error {
	if err := s.Reach(ctx); err != nil {
		return err
	}
	var found []byte
	mark, err := s.shelf.get(ctx, markKey)
	if err == nil {
		found, err = io.ReadAll(io.LimitReader(mark, 256))
		err = errors.Join(err, mark.Close())
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("checkpoints at %s: %w", s.location, err)
	case string(found) != id:
		return fmt.Errorf("%s is not where the coordinator keeps its checkpoints", s.location)
	}
	return nil
}
