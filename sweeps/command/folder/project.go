// Package folder gives each attempt at a user's program a folder that looks like the project.
//
// The folder holds copies of the stored code, and links to the data and environments around it. Whatever else is in it
// when the attempt ends, the trial wrote: that is moved to the trial's own files, and the folder serves the next trial.
package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ablate/internal/disk"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// Options describe a sweep's project on this machine.
type Options struct {
	Snapshot *snapshot.Snapshot
	Root     string   // the project itself
	Shared   []string // as in command.Program
	Settings string   // the sweep file and its --set values. A file that they name is wanted
	Base     string   // holds work/ for the folders in use, and trials/ for what each trial wrote
	Notify   func(string)
}

// Project makes the folders of one sweep. It is safe for concurrent use.
//
// Paths inside a folder are relative to top, a few levels above the project, so that "../data" is inside it too.
type Project struct {
	Options
	top           string
	root, workdir string          // workdir is absolute if the program starts outside the folder
	shared        map[string]bool // by path
	stored        layout          // the snapshot's files and their folders
	storedIn      map[string]int  // how many of those each folder has
	holdsCode     map[string]bool // the folders above a file that counts as code
	holdsProgram  map[string]bool // the working folder, the program's, and those above them
	live          map[string]bool // Snapshot.Live
	mentions      mentions
	downloads     func() bool
	prepared      *Prepared // nil without a setup command

	mu          sync.Mutex
	current     *view
	written     map[string]bool // large files of the project that changed under a trial
	told        map[string]bool
	firstCopies map[string]string // of the data that trials have made, by path
	spares      []*Folder
	closed      bool
}

// Open prepares a project, and makes the shared folders that are missing.
func Open(o Options) (_ *Project, err error) {
	if err := os.MkdirAll(kept.WorkDir(o.Base, ""), 0o700); err != nil {
		return nil, err
	}
	if o.Base, err = filepath.EvalSymlinks(o.Base); err != nil {
		return nil, err
	}
	if real, err := filepath.EvalSymlinks(o.Root); err == nil {
		o.Root = real
	}
	p := &Project{
		Options: o, shared: map[string]bool{}, stored: layout{}, storedIn: map[string]int{}, holdsCode: map[string]bool{},
		live: map[string]bool{}, written: map[string]bool{}, told: map[string]bool{}, mentions: mentions{o.Snapshot, map[string]map[string]mention{}},
	}
	p.downloads, p.firstCopies = sync.OnceValue(p.mayDownload), map[string]string{}
	p.top = filepath.Join(o.Root, strings.Repeat("../", o.Snapshot.Above()))
	p.root = p.inside(o.Root)
	for _, f := range o.Snapshot.Files {
		if path := filepath.Join(p.root, f.Path); !filepath.IsLocal(path) || path == "." || path == recordName {
			return nil, fmt.Errorf("the code's file %s would lie outside the trial's folder, with the project at %s", f.Path, o.Root)
		}
	}
	workdir := p.liveWorkdir()
	if p.workdir = p.inside(workdir); !filepath.IsLocal(disk.Relative(o.Root, workdir)) && !filepath.IsLocal(disk.Relative(workdir, o.Root)) || !filepath.IsLocal(p.workdir) {
		p.workdir = workdir
	}
	for _, written := range o.Shared {
		path := disk.From(workdir, written)
		if filepath.IsLocal(disk.Relative(path, workdir)) { // the working folder itself
			p.workdir = workdir
			continue
		}
		// A link may lead to a file that is yet to be written, but no folder can be made through one.
		folder := path
		if filepath.Ext(strings.TrimLeft(filepath.Base(path), ".")) != "" && !strings.HasSuffix(written, "/") {
			folder = filepath.Dir(path)
		}
		if _, err := os.Lstat(path); err != nil {
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return nil, err
			}
		}
		if inside := p.inside(path); filepath.IsLocal(inside) {
			p.shared[inside] = true
		}
	}
	p.addSnapshot()
	p.findProgram()
	removeAbandoned(kept.WorkDir(o.Base, ""))
	return p, nil
}

func (p *Project) liveWorkdir() string { return filepath.Join(p.Root, p.Snapshot.Workdir) }

func (p *Project) addSnapshot() {
	// One time for all files tells them from what a trial writes, on a file system with coarse times too.
	stamp := time.Now().Add(-2 * time.Second).Truncate(2 * time.Second).Unix()
	for name, content := range pythonModules() {
		p.addStored(filepath.Join(pythonFolder, name), entry{Kind: stored, Source: name, Size: int64(len(content)), Time: stamp}, true)
	}
	for _, f := range p.Snapshot.Files {
		if path := filepath.Join(p.root, f.Path); f.Unstored {
			p.live[path] = true
		} else {
			size := p.Snapshot.Size(f.Hash)
			p.addStored(path, entry{Kind: stored, Source: f.Hash, Size: size, Time: stamp, Executable: f.Executable}, f.Code)
		}
	}
	for _, path := range p.Snapshot.Live {
		p.live[filepath.Join(p.root, path)] = true
	}
	for _, path := range []string{p.root, p.workdir} {
		if filepath.IsLocal(path) {
			p.addStored(path, entry{Kind: directory}, true)
			p.holdsCode[path] = true
		}
	}
	for path := range p.shared {
		p.addStored(path, entry{Kind: link, Source: filepath.Join(p.top, path)}, true)
	}
}

// findProgram marks the folders whose names say nothing of what is written in them, as with examples/mnist/train.py.
func (p *Project) findProgram() {
	dirs := []string{p.root, p.inside(p.liveWorkdir())}
	for _, dir := range p.Snapshot.Programs {
		dirs = append(dirs, filepath.Join(p.root, dir))
	}
	p.holdsProgram = map[string]bool{".": true}
	for _, dir := range dirs {
		for ; !p.holdsProgram[dir]; dir = filepath.Dir(dir) {
			p.holdsProgram[dir] = true
		}
	}
}

func (p *Project) addStored(path string, e entry, code bool) {
	for ; path != "."; path, e = filepath.Dir(path), (entry{Kind: directory}) {
		_, known := p.stored[path]
		if known && e.Kind == directory && (!code || p.holdsCode[filepath.Dir(path)]) {
			return
		}
		if !known {
			p.storedIn[filepath.Dir(path)]++
		}
		if !known || e.Kind != directory {
			p.stored[path] = e
		}
		p.holdsCode[filepath.Dir(path)] = p.holdsCode[filepath.Dir(path)] || code
	}
}

// Close removes the folders that no attempt is using, and the others as their attempts end.
func (p *Project) Close() {
	p.mu.Lock()
	spares := p.spares
	p.spares, p.closed = nil, true
	p.mu.Unlock()
	var removing sync.WaitGroup
	for _, f := range spares {
		removing.Go(f.discard)
	}
	removing.Wait()
	p.prepared.Release()
}

// Find gives the file that a trial will see under a path from its working folder, as the project or the snapshot has it.
func (p *Project) Find(path string) (live string, isStored, executable bool) {
	for _, dir := range []string{p.liveWorkdir(), filepath.Join(p.Root, p.Snapshot.Dir)} {
		live = disk.From(dir, path)
		if folder, err := filepath.EvalSymlinks(filepath.Dir(live)); err == nil && filepath.IsAbs(path) {
			live = filepath.Join(folder, filepath.Base(live))
		}
		if e := p.stored[p.inside(live)]; e.Kind == stored {
			return live, true, e.Executable
		}
		if made, ok := p.made(live); ok {
			return made, false, false
		}
		if _, err := os.Lstat(live); err == nil {
			break
		}
	}
	return disk.From(p.liveWorkdir(), path), false, false
}

// tell notifies the user of each text once.
func (p *Project) tell(text string) {
	if !p.told[text] {
		p.told[text] = true
		p.Notify(text)
	}
}

// inside turns an absolute path into one inside a folder. It is not local if it lies outside.
func (p *Project) inside(path string) string { return disk.Relative(p.top, path) }

// shown spells paths inside a folder as the program would.
func (p *Project) shown(paths ...string) (spelt []string) {
	for _, path := range paths {
		spelt = append(spelt, disk.Relative(p.liveWorkdir(), filepath.Join(p.top, path)))
	}
	slices.Sort(spelt)
	return spelt
}
