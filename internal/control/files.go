package control

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"

	"ablate/internal/checkpoints"
	"ablate/internal/disk"
	"ablate/internal/files"
	"ablate/internal/usage"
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
	} else if name := r.FormValue("name"); name != "" {
		return t.Read(r.Context(), name, w)
	}
	return t.Unpacked(r.Context(), func(found []kept.File) error { return checkpoints.PackFiles(w, found) })
}

func (r *Remote) Files(ctx context.Context, trial string) ([]kept.File, error) {
	return ask[[]kept.File](ctx, r, "Files", trial)
}

func (r *Remote) CopyFile(ctx context.Context, trial, name string, to io.Writer) error {
	return r.download(ctx, trial, name, func(content io.Reader) error {
		_, err := io.Copy(to, content)
		return err
	})
}

func (r *Remote) CopyFiles(ctx context.Context, trial, dir string) error {
	temp, err := os.MkdirTemp("", "ablate-files")
	if err != nil {
		return err
	}
	defer func() { _ = disk.Remove(temp) }()
	if err := r.download(ctx, trial, "", func(archive io.Reader) error { return checkpoints.Unpack(archive, temp) }); err != nil {
		return err
	}
	return files.Copy(kept.List(temp), dir)
}

func (r *Remote) download(ctx context.Context, trial, name string, read func(io.Reader) error) error {
	if r.Transfer == nil {
		return usage.Errorf("files do not travel through Temporal: fetch them on the coordinator's machine, or with --join")
	}
	content, err := r.Transfer(ctx, http.MethodGet, "/files/"+url.PathEscape(trial)+"?name="+url.QueryEscape(name), nil)
	if err != nil {
		return err
	}
	return errors.Join(read(content), content.Close())
}
