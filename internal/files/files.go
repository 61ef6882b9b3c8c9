// Package files gives back what a trial wrote, wherever its worker left it.
package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ablate/internal/disk"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/kept"
)

// The folders under which a trial's checkpoints appear among its files.
const (
	Checkpoint     = "_checkpoint"
	BestCheckpoint = "_best_checkpoint"
)

// Find lists the files of the trial whose id starts so. Their paths are valid until release is called.
func Find(ctx context.Context, h home.Home, workloads sweeps.Workloads, prefix string) (found []kept.File, release func(), err error) {
	db, err := h.ReadResults()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = db.Close() }()
	trial, err := db.FindTrial(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	saved, err := db.Checkpoints(ctx, trial.Key)
	if err != nil {
		return nil, nil, err
	}
	archives := map[string]string{}
	if trial.Archive != "" {
		archives["."] = trial.Archive
	} else if trial.Folder != "" {
		for _, workload := range workloads {
			found = append(found, workload.Unkept(string(h), trial.Folder)...)
		}
		found = kept.List(kept.Dir(string(h), trial.Folder), found...)
	}
	if len(saved) > 0 {
		archives[Checkpoint] = saved[0].Key
	}
	if i := slices.IndexFunc(saved, func(c store.Checkpoint) bool { return c.Best }); i >= 0 {
		archives[BestCheckpoint] = saved[i].Key
	}
	temp, err := os.MkdirTemp("", "ablate-files")
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = disk.Remove(temp) }
	if err := unpack(ctx, h, archives, temp); err != nil {
		release()
		return nil, nil, err
	}
	return append(found, kept.List(temp)...), release, nil
}

func unpack(ctx context.Context, h home.Home, archives map[string]string, dir string) error {
	if len(archives) == 0 {
		return nil
	}
	stored, err := h.OpenCheckpoints(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(archives)) { // "." first, since restoring empties the folder
		if err == nil {
			err = stored.Restore(ctx, archives[name], filepath.Join(dir, name))
		}
	}
	return errors.Join(err, stored.Close())
}

// Copy writes files into a folder, and nowhere outside it. It overwrites nothing.
func Copy(files []kept.File, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return usage.Errorf("%w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var missing []kept.File
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		theirs, _ := os.Readlink(file.Path)
		if _, err := root.Lstat(file.Name); err != nil {
			missing = append(missing, file)
		} else if ours, _ := os.Readlink(path); ours != theirs || ours == "" && !disk.SameContent(file.Path, path) {
			return usage.Errorf("%s is there already, with other content: remove it, or choose another folder", path)
		}
	}
	for _, file := range missing {
		if err := copyFile(root, file); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(root *os.Root, file kept.File) error {
	info, err := os.Lstat(file.Path)
	if err = cmp.Or(err, root.MkdirAll(filepath.Dir(file.Name), 0o777)); err != nil {
		return err
	}
	if target, err := os.Readlink(file.Path); err == nil {
		return root.Symlink(target, file.Name)
	} else if !info.Mode().IsRegular() {
		return nil // a pipe or a socket holds nothing
	}
	from, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Close(), root.Chtimes(file.Name, file.Modified, file.Modified)); err != nil {
		_ = root.Remove(file.Name) // so that another try is not refused
	}
	return err
}
