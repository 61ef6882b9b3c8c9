package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"ablate/internal/checkpoints"
	"ablate/internal/disk"
	"ablate/internal/files"
	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/kept"
)

func (l *Local) trialFiles(ctx context.Context, prefix string) (files.Trial, error) {
	db, err := l.read()
	if err != nil {
		return files.Trial{}, err
	}
	return files.Of(ctx, l.Home, db, l.Workloads, prefix)
}

// Files implements API.
func (l *Local) Files(ctx context.Context, trial string) ([]kept.File, error) {
	t, err := l.trialFiles(ctx, trial)
	if err != nil {
		return nil, err
	}
	return t.List(ctx)
}

// CopyFile implements API.
func (l *Local) CopyFile(ctx context.Context, trial, name string, to io.Writer) error {
	t, err := l.trialFiles(ctx, trial)
	if err != nil {
		return err
	}
	return t.Read(ctx, name, to)
}

// CopyFiles implements API.
func (l *Local) CopyFiles(ctx context.Context, trial, dir string) error {
	t, err := l.trialFiles(ctx, trial)
	if err != nil {
		return err
	}
	return t.Unpacked(ctx, func(found []kept.File) error { return files.Copy(found, dir) })
}

// FilesRoute is the pattern for ServeFiles.
const FilesRoute = "GET /files/{trial}"

// ServeFiles answers a Remote's CopyFile and CopyFiles.
func (l *Local) ServeFiles(w http.ResponseWriter, r *http.Request) error {
	t, err := l.trialFiles(r.Context(), r.PathValue("trial"))
	if err != nil {
		return err
	}
	rest := &skipper{w, checkpoints.From(r)}
	if name := r.FormValue("name"); name != "" {
		err = t.Read(r.Context(), name, rest)
	} else {
		err = t.Pack(r.Context(), rest)
	}
	if errors.Is(err, checkpoints.ErrDamaged) {
		return lost{err}
	}
	return err
}

// lost is an error that is also an fs.ErrNotExist, so that the client does not ask again.
type lost struct{ error }

func (lost) Is(kind error) bool { return kind == fs.ErrNotExist }

// skipper drops the start of what is written.
type skipper struct {
	io.Writer
	left int64
}

func (s *skipper) Write(p []byte) (int, error) {
	skipped := int(max(0, min(s.left, int64(len(p)))))
	if s.left -= int64(skipped); skipped == len(p) {
		return skipped, nil
	}
	n, err := s.Writer.Write(p[skipped:])
	return skipped + n, err
}

func (r *Remote) Files(ctx context.Context, trial string) ([]kept.File, error) {
	return ask[[]kept.File](ctx, r, "Files", trial)
}

func (r *Remote) CopyFile(ctx context.Context, trial, name string, to io.Writer) error {
	return r.download(ctx, trial, name, 0, to)
}

// CopyFiles gathers an archive in a hidden folder of dir, where the same command goes on with it after any break.
func (r *Remote) CopyFiles(ctx context.Context, trial, dir string) error {
	partial := filepath.Join(dir, ".partial-"+sweeps.Digest([]byte(trial)))
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return usage.Errorf("%w", err)
	}
	archive, err := os.OpenFile(filepath.Join(partial, "files.tar"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	unpacked := filepath.Join(partial, "files")
	fetch := func() error {
		has, err := archive.Seek(0, io.SeekEnd)
		if err == nil {
			err = r.download(ctx, trial, "", has, archive)
		}
		if err == nil {
			err = checkpoints.Unpack(io.NewSectionReader(archive, 0, math.MaxInt64), unpacked)
		}
		return err
	}
	if err = fetch(); errors.Is(err, checkpoints.ErrDamaged) && archive.Truncate(0) == nil { // the files have changed since the break
		err = fetch()
	}
	if has, _ := archive.Seek(0, io.SeekEnd); err != nil && has > 0 && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nThe same command goes on from what has arrived, in %s", err, partial)
	} else if err == nil {
		_ = archive.Truncate(0) // makes room
		err = files.Copy(kept.List(unpacked), dir)
	}
	return errors.Join(err, archive.Close(), disk.Remove(partial))
}

func (r *Remote) download(ctx context.Context, trial, name string, from int64, to io.Writer) error {
	if r.Transfer == nil {
		return usage.Errorf("files do not travel through Temporal: fetch them on the coordinator's machine, or with --join")
	}
	content, err := checkpoints.Download(ctx, r.Transfer, "/files/"+url.PathEscape(trial)+"?name="+url.QueryEscape(name)+"&", from)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return errors.Join(err, content.Close())
}
