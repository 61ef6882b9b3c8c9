package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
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
// It starts empty, and keeps what trials download or share.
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
	return root, nil
}
