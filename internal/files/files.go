// Package files gives back what a trial wrote, wherever its worker left it.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"ablate/internal/checkpoints"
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

// Trial says where a trial's files are.
type Trial struct {
	home     home.Home
	inHome   []kept.File
	archives map[string]string // keys, by the folder that they appear as
}

// Of finds the files of the trial whose id starts so.
func Of(ctx context.Context, h home.Home, db *store.DB, workloads sweeps.Workloads, prefix string) (Trial, error) {
	t := Trial{home: h, archives: map[string]string{}}
	trial, err := db.FindTrial(ctx, prefix)
	if err != nil {
		return t, err
	}
	if trial.Archive != "" {
		t.archives["."] = trial.Archive
	} else if trial.Folder != "" {
		t.inHome = kept.List(kept.Dir(string(h), trial.Folder), unkept(h, workloads, trial.Folder)...)
	}
	saved, err := db.Checkpoints(ctx, trial.Key)
	if len(saved) > 0 {
		t.archives[Checkpoint] = saved[0].Key
	}
	if i := slices.IndexFunc(saved, func(c store.Checkpoint) bool { return c.Best }); i >= 0 {
		t.archives[BestCheckpoint] = saved[i].Key
	}
	return t, err
}

func unkept(h home.Home, workloads sweeps.Workloads, folder string) (found []kept.File) {
	for _, workload := range workloads {
		found = append(found, workload.Unkept(string(h), folder)...)
	}
	return found
}

// eachArchive gives "." first.
func (t Trial) eachArchive(ctx context.Context, use func(stored *checkpoints.Store, folder, key string) error) error {
	if len(t.archives) == 0 {
		return nil
	}
	stored, err := t.home.OpenCheckpoints(ctx)
	if err != nil {
		return err
	}
	for _, folder := range slices.Sorted(maps.Keys(t.archives)) {
		if err == nil {
			err = use(stored, folder, t.archives[folder])
		}
	}
	return errors.Join(err, stored.Close())
}

// scan goes through the files and links in the archives, and unpacks none.
func (t Trial) scan(ctx context.Context, visit func(name string, info fs.FileInfo, content io.Reader) error) error {
	return t.eachArchive(ctx, func(stored *checkpoints.Store, folder, key string) error {
		return stored.Scan(ctx, key, func(name string, info fs.FileInfo, content io.Reader) error {
			return visit(filepath.Join(folder, name), info, content)
		})
	})
}

// List gives the files' names, sizes and times.
func (t Trial) List(ctx context.Context) ([]kept.File, error) {
	var archived []kept.File
	err := t.scan(ctx, func(name string, info fs.FileInfo, _ io.Reader) error {
		archived = append(archived, kept.File{Name: name, Size: info.Size(), Modified: info.ModTime()})
		return nil
	})
	slices.SortFunc(archived, func(a, b kept.File) int { return cmp.Compare(a.Name, b.Name) })
	return append(t.inHome, archived...), err
}

// Read copies one of the files that List names. It follows no link.
func (t Trial) Read(ctx context.Context, name string, to io.Writer) error {
	if i := slices.IndexFunc(t.inHome, func(f kept.File) bool { return f.Name == name }); i >= 0 {
		if info, err := os.Lstat(t.inHome[i].Path); err == nil && info.Mode().IsRegular() {
			file, err := os.OpenFile(t.inHome[i].Path, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
			if err == nil {
				_, err = io.Copy(to, file)
				err = errors.Join(err, file.Close())
			}
			return err
		}
	}
	err := t.scan(ctx, func(found string, info fs.FileInfo, content io.Reader) error {
		if found != name || !info.Mode().IsRegular() {
			return nil
		}
		_, err := io.Copy(to, content)
		return cmp.Or(err, fs.SkipAll)
	})
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the trial has no file %q: %w", name, fs.ErrNotExist))
}

// Pack writes all the files as one archive, which is the same each time unless the trial is running.
func (t Trial) Pack(ctx context.Context, w io.Writer) error {
	return checkpoints.Pack(w, func(archive checkpoints.Packer) error {
		for _, file := range t.inHome {
			if err := archive.Add(file); err != nil {
				return err
			}
		}
		return t.eachArchive(ctx, func(stored *checkpoints.Store, folder, key string) error {
			return stored.Repack(ctx, key, folder, archive)
		})
	})
}

// Unpacked checks the archives, and gives use all the files. Their paths are valid until it returns.
func (t Trial) Unpacked(ctx context.Context, use func([]kept.File) error) error {
	temp, err := os.MkdirTemp("", "ablate-files")
	if err != nil {
		return err
	}
	defer func() { _ = disk.Remove(temp) }()
	found := t.inHome
	if err := t.eachArchive(ctx, func(stored *checkpoints.Store, folder, key string) error {
		dir := filepath.Join(temp, "in"+folder) // apart, since a trial's file may be a link with a checkpoint folder's name
		err := stored.Restore(ctx, key, dir)
		found = append(found, kept.Walk(dir, folder)...)
		return err
	}); err != nil {
		return err
	}
	return use(found)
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
