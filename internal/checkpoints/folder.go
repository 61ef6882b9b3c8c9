package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ablate/internal/durable"
)

// folder is a backend on a file system, with a subfolder for each trial.
type folder string

// path stays inside the folder, whatever key a worker has named.
func (f folder) path(key string) string { return filepath.Join(string(f), filepath.Clean("/"+key)) }

func (f folder) put(_ context.Context, key string, _ int64, fill func(io.Writer) error) error {
	final := f.path(key)
	if err := os.MkdirAll(filepath.Dir(final), 0o700); err != nil {
		return err
	}
	if err := durable.Replace(final, final+partial, 0o600, func(w io.Writer) error { return fill(inPieces{w}) }); err != nil {
		_ = f.remove(context.Background(), key+partial) // for the trial's folder, if that is now empty
		return err
	}
	return errors.Join(durable.SyncFolder(filepath.Dir(final)), durable.SyncFolder(string(f)))
}

func (f folder) get(_ context.Context, key string) (io.ReadCloser, int64, error) {
	info, err := os.Stat(f.path(key))
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(f.path(key))
	return file, info.Size(), err
}

func (f folder) list(_ context.Context, under string) ([]string, error) {
	return fs.Glob(os.DirFS(string(f)), cmp.Or(under, "*")+"/*")
}

func (f folder) remove(_ context.Context, key string) error {
	if err := os.Remove(f.path(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if trial := filepath.Dir(key); trial != "." {
		_ = os.Remove(f.path(trial)) // succeeds only with its last checkpoint
	}
	return nil
}

// reach looks for the whole store. Whether the home's folder is in it is for Mounted to say.
func (f folder) reach(context.Context) error {
	_, err := os.Stat(homeFolder.ReplaceAllString(string(f), "/"))
	return err
}

func (folder) Close() error { return nil }
