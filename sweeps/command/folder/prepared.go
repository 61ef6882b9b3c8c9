package folder

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"ablate/internal/disk"
	"ablate/sweeps/snapshot"
)

// Prepared is the folder in which a sweep's setup command has run. It stays where it is, since environments hold
// absolute paths, and trials see what was made there as a part of the project.
type Prepared struct {
	folder *Folder
	made   layout
	users  atomic.Int64
}

// Prepare calls run in a folder like a trial's. The caller is the first user of the result.
func (p *Project) Prepare(run func(dir string) error) (*Prepared, error) {
	p.mu.Lock()
	wanted := maps.Clone(p.view().layout)
	p.mu.Unlock()
	// The command makes an environment of its own, and leaves the user's alone.
	maps.DeleteFunc(wanted, func(path string, e entry) bool { return e.Kind == link && !p.shared[path] && p.ownsEnvironment(path) })
	f := &Folder{p: p}
	err := f.create(p.sparePath(), p.workdir)
	if err == nil {
		err = f.lay(wanted)
	}
	if err == nil {
		err = run(f.Workdir())
	}
	if err != nil {
		f.discard()
		return nil, err
	}
	prepared := &Prepared{folder: f, made: layout{}}
	prepared.users.Store(1)
	for _, path := range f.written() {
		prepared.add(path)
	}
	return prepared, nil
}

func (p *Project) ownsEnvironment(path string) bool {
	return filepath.IsLocal(disk.Relative(p.Root, filepath.Join(p.top, path))) && (slices.Contains([]string{"node_modules", ".pixi"}, filepath.Base(path)) ||
		disk.Exists(filepath.Join(p.top, path, "pyvenv.cfg")) || disk.Exists(filepath.Join(p.top, path, "conda-meta")))
}

// add gives each trial its own copy of a small file, and its own folder for outputs.
func (r *Prepared) add(path string) {
	source, name := filepath.Join(r.folder.path, path), filepath.Base(path)
	info, err := os.Lstat(source)
	switch {
	case err != nil, name == "__pycache__":
	case info.IsDir() && snapshot.IsOutputFolder(name):
		r.made[path] = entry{Kind: directory}
		entries, _ := snapshot.List(source, smallFolder)
		for _, e := range entries {
			r.add(filepath.Join(path, e.Name()))
		}
	case info.Mode().IsRegular() && info.Size() <= largestCopy:
		r.made[path] = entry{Kind: copied, Source: source, Size: info.Size(), Time: info.ModTime().Unix(), Executable: info.Mode()&0o100 != 0}
	default:
		r.made[path] = entry{Kind: link, Source: source}
	}
}

// Hold adds a user. Like Release, it does nothing on nil.
func (r *Prepared) Hold() {
	if r != nil {
		r.users.Add(1)
	}
}

// Release removes the folder once it has no user.
func (r *Prepared) Release() {
	if r != nil && r.users.Add(-1) == 0 {
		r.folder.discard()
	}
}

// Use has all trials see what was prepared. The project takes the place of one user, until it is closed.
func (p *Project) Use(r *Prepared) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prepared, p.current = r, nil
	for path, e := range r.made {
		p.addStored(path, e, true)
	}
}

// made gives the path at which the setup command left a file that trials see under a path from their working folder.
func (p *Project) made(live string) (string, bool) {
	if p.prepared == nil {
		return "", false
	}
	for path := p.inside(live); filepath.IsLocal(path) && path != "."; path = filepath.Dir(path) {
		if p.prepared.made[path].Kind != 0 {
			return filepath.Join(p.prepared.folder.path, p.inside(live)), true
		}
	}
	return "", false
}
