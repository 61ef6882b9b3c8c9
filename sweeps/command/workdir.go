package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"ablate/internal/disk"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// relative is the way from the file's folder to another, and "" to itself.
func (r *setup) relative(folder string) string {
	if folder == r.Sweep.Dir {
		return ""
	}
	return disk.Relative(r.Sweep.Dir, folder)
}

// Workdir is where the program starts, as an absolute path.
func (r *setup) Workdir() string { return syntax.Place{Dir: r.Sweep.Dir}.Path(r.program.Workdir) }

// Prepare settles where the program starts, and what a stored sweep keeps of how it was started.
func (r *setup) Prepare(_ context.Context, p sweeps.Preparation) (sweeps.Data, error) {
	sameCommand := false
	if p.Before != nil {
		sameTemplate := slices.Equal(ProgramOf(p.Before).Template, r.program.Template)
		sameCommand = sameTemplate && ProgramOf(p.Before).Program == r.program.Program && p.SameFile
		if r.program.WandBMacrosOnly && !sameTemplate {
			r.Sweep.Source.NewCommand, r.program.WandBMacrosOnly = true, false
		}
	}
	if r.Sweep.Source.Sent { // the machine that has the project has settled the rest
		return nil, nil
	}
	if at, given := r.Sweep.Places["workdir"]; given {
		// An absolute one may be on the workers alone.
		if info, err := os.Stat(r.Workdir()); (err != nil || !info.IsDir()) && !filepath.IsAbs(r.program.Workdir) {
			return nil, at.Errorf("workdir: %s is not a folder", r.Workdir())
		}
		return nil, nil
	}
	ran := func(t sweeps.StoredTrial) bool { return t.Finished || t.Begun }
	if sameCommand && p.Before.Setup.Workdir() == r.Workdir() && slices.ContainsFunc(p.Stored.Trials, ran) {
		return nil, nil
	}
	if folder, found := r.program.FindIn(r.likelyFolders(p.Dir)); found && folder != r.Workdir() {
		r.Sweep.Notice(syntax.Place{Origin: r.Sweep.Source.Name()}, "the program starts in %s, where it was found", folder)
		r.Sweep.Source.Workdir = r.relative(folder)
		r.program.Workdir = r.Sweep.Source.Workdir
	}
	return nil, nil
}

// likelyFolders lists where the file may name its program from, the likeliest first. W&B starts it
// wherever the agent was started, which is mostly the repository's root.
func (r *setup) likelyFolders(typedIn string) (folders []string) {
	for _, set := range r.Sweep.Source.Settings {
		if set.Key == "program" {
			folders = append(folders, set.Dir)
		}
	}
	folders = append(folders, r.Workdir(), r.Sweep.Dir, typedIn)
	var above []string
	for folder := r.Sweep.Dir; !sweeps.Exists(filepath.Join(folder, ".git")); above = append(above, folder) {
		if folder == filepath.Dir(folder) {
			return folders
		}
		folder = filepath.Dir(folder)
	}
	return append(folders, above...)
}
