package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
	"ablate/internal/durable"
	"ablate/sweeps"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// fetchCode gives a snapshot its contents. Only a worker that has joined keeps them from one sweep to the next.
func fetchCode(ctx context.Context, code *snapshot.Snapshot, host sweeps.Host) error {
	if host.Fetch == nil {
		return code.Spool(ctx, host.Code, kept.WorkDir(host.Base, ""))
	}
	sizes := map[string]int64{}
	for _, hash := range code.Hashes() {
		sizes[hash] = 0
	}
	dir, err := host.Fetch(ctx, sizes)
	code.InFolder(dir)
	return err
}

// standIn makes a folder that stands for a project which is not on this machine, and points the program's paths there.
// It starts without data, and keeps what trials download or share.
func (p *Program) standIn(code *snapshot.Snapshot, project, base string) (root string, err error) {
	root = filepath.Join(base, "projects", sweeps.Digest([]byte(project)), strings.Repeat("_/", code.Above()), filepath.Base(project))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	if filepath.IsAbs(p.Workdir) && !sweeps.Within(project, p.Workdir) {
		code.Workdir = disk.Relative(root, p.Workdir)
	}
	move := func(word *string) {
		if filepath.IsAbs(*word) && slices.ContainsFunc(code.Files, func(f snapshot.File) bool { return filepath.Join(project, f.Path) == *word }) {
			*word = filepath.Join(root, disk.Relative(project, *word))
		}
	}
	move(&p.Program)
	for i := range p.Template {
		move(&p.Template[i])
	}
	return root, p.fillShared(code, root)
}

// fillShared puts the stored files that lie in shared folders into a stand-in, since trials see those folders and not the snapshot.
// It renews code, and leaves any other file as trials have changed it.
func (p *Program) fillShared(code *snapshot.Snapshot, root string) error {
	for _, f := range code.Files {
		path := filepath.Join(root, f.Path)
		if f.Unstored || !filepath.IsLocal(f.Path) || !slices.ContainsFunc(p.Shared, func(shared string) bool {
			shared = disk.From(filepath.Join(root, code.Workdir), shared)
			// A folder of data stays missing unless it is shared itself, so that the worker is seen to lack it.
			return sweeps.Within(shared, path) && !slices.ContainsFunc(code.Data, func(data string) bool {
				return sweeps.Within(data, f.Path) && !sweeps.Within(filepath.Join(root, data), shared)
			})
		}) {
			continue
		}
		if hash, err := disk.Hash(path); err == nil && (hash == f.Hash || !f.Code) {
			continue
		}
		content, err := code.Read(f.Hash)
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
			return err
		}
		if err := durable.Replace(path, path+"."+rand.Text(), map[bool]fs.FileMode{true: 0o755}[f.Executable], func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
