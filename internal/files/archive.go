package files

import (
	"context"
	"os"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/internal/protocol"
	"ablate/sweeps"
	"ablate/sweeps/kept"
)

// Archive moves a trial's files from the home into the checkpoint store, for a worker that cannot see the home.
// That includes those of an attempt that was killed. record is called before any is removed.
func Archive(ctx context.Context, h home.Home, workloads sweeps.Workloads, store *checkpoints.Store, f protocol.Files, record func(protocol.Files) error) error {
	dir := kept.Dir(string(h), f.Folder)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, file := range unkept(h, workloads, f.Folder) {
		path, err := kept.Place(dir, file.Name)
		if err == nil {
			err = os.Rename(file.Path, path)
		}
		if err != nil {
			return err
		}
	}
	f.Bytes = kept.Size(dir)
	if err := store.Save(ctx, f.Archive, dir); err != nil {
		return err
	}
	if err := record(f); err != nil {
		return err
	}
	return kept.Remove(string(h), f.Folder)
}
