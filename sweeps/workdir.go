package sweeps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (r *reader) readFolders() {
	p := r.Program
	p.Workdir = r.source.Workdir
	if n := r.top["workdir"]; n != nil {
		written := n.word("workdir")
		if p.Workdir = n.path(written); !filepath.IsAbs(written) && !atHome(written) {
			p.Workdir = r.relative(p.Workdir)
		}
	}
	if n := r.top["shared"]; n != nil {
		for _, item := range n.each() {
			path := item.word("each path of shared")
			if path == "" || item.null() || strings.Contains(path, "${") {
				item.refuse("shared takes the paths that all trials have in common, not %s", item.shown())
			}
			if atHome(path) {
				path = item.path(path) + path[len(strings.TrimSuffix(path, "/")):]
			}
			p.Shared = append(p.Shared, path)
		}
	}
}

// relative is the way from the file's folder to another, and "" to itself.
func (s *Sweep) relative(folder string) string {
	if folder == s.Dir {
		return ""
	}
	path, _ := filepath.Rel(s.Dir, folder) // both are absolute
	return path
}

// workdir is where the program starts, as an absolute path.
func (s *Sweep) workdir() string { return place{dir: s.Dir}.path(s.Program.Workdir) }

// placeProgram settles where the program starts, and what a stored sweep keeps of how it was started.
func (p *Plan) placeProgram() (err error) {
	s, sameCommand := p.Sweep, false
	if p.stored != nil && p.earlier.Summary.Command {
		if p.before, err = read(p.earlier.Source); err != nil {
			return err
		}
		sameTemplate := slices.Equal(p.before.Program.Template, s.Program.Template)
		sameCommand = sameTemplate && p.before.Program.Program == s.Program.Program && p.earlier.isOf(s.source)
		if s.Program.WandBMacrosOnly && !sameTemplate {
			s.source.NewCommand, s.Program.WandBMacrosOnly = true, false
		}
	}
	if at, given := s.places["workdir"]; given {
		// An absolute one may be on the workers alone.
		if info, err := os.Stat(s.workdir()); (err != nil || !info.IsDir()) && !filepath.IsAbs(s.Program.Workdir) {
			return at.errorf("workdir: %s is not a folder", s.workdir())
		}
		return nil
	}
	ran := func(t StoredTrial) bool { return t.Finished || t.Begun }
	if sameCommand && p.before.workdir() == s.workdir() && slices.ContainsFunc(p.stored.Trials, ran) {
		return nil
	}
	if folder, found := s.Program.FindIn(s.likelyFolders()); found && folder != s.workdir() {
		s.notice(place{origin: s.source.name()}, "the program starts in %s, where it was found", folder)
		s.source.Workdir = s.relative(folder)
		s.Program.Workdir = s.source.Workdir
	}
	return nil
}

// likelyFolders lists where the file may name its program from, the likeliest first. W&B starts it
// wherever the agent was started, which is mostly the repository's root.
func (s *Sweep) likelyFolders() (folders []string) {
	for _, set := range s.source.Settings {
		if set.Key == "program" {
			folders = append(folders, set.Dir)
		}
	}
	folders = append(folders, s.workdir(), s.Dir)
	if typedIn, err := os.Getwd(); err == nil {
		folders = append(folders, typedIn)
	}
	var above []string
	for folder := s.Dir; !exists(filepath.Join(folder, ".git")); above = append(above, folder) {
		if folder == filepath.Dir(folder) {
			return folders
		}
		folder = filepath.Dir(folder)
	}
	return append(folders, above...)
}
