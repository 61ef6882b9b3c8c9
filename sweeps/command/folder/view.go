package folder

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ablate/internal/disk"
	"ablate/internal/lazy"
	"ablate/sweeps/snapshot"
)

// layout is what a folder holds before its trial starts, by path.
type layout map[string]entry

type entry struct {
	Kind       kind
	Source     string // a hash in the snapshot, or an absolute path
	Size, Time int64  // of a file, with the time in seconds
	Version    int64  // the time of a file of the project in nanoseconds, if a change to it matters
	Executable bool
}

type kind int

const (
	directory kind = iota + 1
	stored         // a file of the snapshot
	copied         // a small file of the project, which the trial may overwrite
	link           // to a large file or a folder of the project
)

// Sizes are in bytes.
const (
	largestCopy = 16 << 20
	copiesTotal = 64 << 20
	// A folder without code is made again entry by entry if it is this small, and else linked whole.
	// Linking only some of its subfolders would hide them from os.walk and rglob.
	smallFolder = 256
	mostEntries = 4000 // made again in all such folders together
	// A folder with code and this many other entries is data too.
	crowdedFolder = 20_000
)

// view is the project as trials see it at one moment.
type view struct {
	layout layout
	hidden []string // what earlier runs left, and trials do not see
	expiry time.Time

	p       *Project
	entries int   // so far, towards mostEntries
	copies  int64 // so far, towards copiesTotal
}

// view gives the current view. One is kept for 50 times as long as it took to make, and at most 5 seconds.
// The caller holds the lock.
func (p *Project) view() *view {
	if p.current != nil && time.Now().Before(p.current.expiry) {
		return p.current
	}
	defer p.lockData()()
	began := time.Now()
	v := &view{p: p, layout: layout{}}
	v.addFolder(".", plain)
	for path, e := range p.stored {
		if _, replaced := v.layout[path]; !replaced && !v.belowLink(path) {
			v.layout[path] = e
		}
	}
	v.expiry = time.Now().Add(min(50*time.Since(began), 5*time.Second))
	if p.current != nil && maps.Equal(v.layout, p.current.layout) && slices.Equal(v.hidden, p.current.hidden) {
		p.current.expiry = v.expiry // folders know a layout by its address
		return p.current
	}
	if files := slices.DeleteFunc(slices.Clone(v.hidden), v.unremarkable); len(files) > 0 && p.current == nil {
		p.tell("Trials start without what looks like an earlier run's: " + snapshot.Some(p.shown(files...)) + ". To start from such a file, list it under `shared`")
	}
	p.current = v
	return v
}

func (v *view) belowLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if e, known := v.layout[dir]; known {
			return e.Kind == link
		} else if v.p.stored[dir].Kind == link { // a shared folder, which the layout may not have yet
			return true
		}
	}
	return false
}

// unremarkable is true of a hidden path that no script would start from, or that is none of the project's business.
func (v *view) unremarkable(path string) bool {
	name := filepath.Base(path)
	return !v.inProject(path) || !snapshot.IsWeights(name) && !snapshot.IsResumePoint(name) && v.p.mentions.of(name) == unmentioned
}

func (v *view) inProject(path string) bool {
	return v.p.root == "." || strings.HasPrefix(path, v.p.root+"/")
}

// role is what a folder is for.
type role int

const (
	plain   role = iota
	data         // nothing in it is hidden, or copied unless the code writes it
	outputs      // nothing in it is linked, unless the code names it
)

func (r role) of(name string) role {
	switch {
	case r == outputs && (strings.Contains(name, "pretrain") || slices.Contains([]string{"data", "dataset", "datasets"}, name)):
		return data
	case r != plain:
		return r
	case snapshot.IsOutputFolder(name):
		return outputs
	case snapshot.IsDataFolder(name):
		return data
	}
	return plain
}

// addFolder adds what the project has in a folder beside the snapshot's files.
func (v *view) addFolder(dir string, r role) {
	p, limit := v.p, crowdedFolder
	above := dir != p.root && !v.inProject(dir) && r == plain
	if above || r == outputs {
		limit = 4 * smallFolder
	}
	entries, whole := snapshot.List(filepath.Join(p.top, dir), limit+p.storedIn[dir])
	if !whole && above { // such as /home or /tmp
		entries = nil
		for _, name := range []string{"data", "dataset", "datasets"} {
			if info, err := os.Lstat(filepath.Join(p.top, dir, name)); err == nil {
				entries = append(entries, fs.FileInfoToDirEntry(info))
			}
		}
	}
	var folders []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		live, known := filepath.Join(p.top, path), p.stored[path].Kind
		switch {
		case known == stored, known == link, e.Name() == "__pycache__", live == p.Base:
		case known == directory, e.IsDir():
			folders = append(folders, path)
		default:
			if info, err := os.Stat(live); err == nil && info.IsDir() {
				folders = append(folders, path)
			} else if err == nil && info.Mode().IsRegular() && !above {
				v.addFile(path, info, r)
			} else if !above || !v.leftByARun(path, 0, r) {
				v.layout[path] = entry{Kind: link, Source: live}
			}
		}
	}
	for _, path := range folders {
		v.addSubfolder(path, r, above)
	}
}

func (v *view) addSubfolder(path string, outer role, above bool) {
	p, name, live := v.p, filepath.Base(path), filepath.Join(v.p.top, path)
	r, remake := outer.of(name), false
	switch {
	case p.holdsCode[path] && !v.inProject(path): // on the way to the project
		r, remake = plain, true
	case p.holdsProgram[path]:
		if r, remake = plain, true; snapshot.IsOutputFolder(name) {
			r = outputs
		}
	case p.holdsCode[path]:
		remake = r != data && !v.crowded(path) || v.small(live) || v.runsCodeIn(path)
	case above && r == plain, snapshot.IsEnvironment(live):
	case disk.Exists(filepath.Join(live, "__init__.py")) && v.isNewCode(filepath.Join(path, "__init__.py")):
		return // even empty, the package could hide a module of its name
	case r == outputs && outer == plain:
		remake = true
	case r == outputs:
		if remake = v.small(live); !remake && !v.named(name) && p.mentions.of(name) == unmentioned || snapshot.IsRunFolder(name) && !v.named(name) {
			v.hidden = append(v.hidden, path)
			return
		}
	default:
		if remake = v.small(live); !remake && r == plain && !v.named(name) && holdsCheckpoints(live) {
			r, remake = outputs, true
		}
	}
	if remake && v.inProject(path) && path != p.workdir && (r == plain || outer == outputs && v.named(name)) && holdsModel(live) {
		r = data
	}
	if !remake {
		v.layout[path] = entry{Kind: link, Source: live}
		return
	}
	v.layout[path] = entry{Kind: directory}
	if name != "wandb" && name != "mlruns" || p.holdsCode[path] {
		v.addFolder(path, r)
	}
}

// holdsCheckpoints knows a folder that runs have filled, whatever its name.
func holdsCheckpoints(dir string) bool {
	entries, _ := snapshot.List(dir, smallFolder)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return checkpointName().MatchString(e.Name()) })
}

var checkpointName = lazy.Regexp(`(?i)\.ckpt$|^(.*[._-])?(epoch|checkpoint|ckpt|best|last)[^a-z](.*\.)?(pt|pth|h5|keras)$`)

// holdsModel knows a pretrained model of Hugging Face's, whose files have the names that outputs have.
func holdsModel(dir string) bool {
	return disk.Exists(filepath.Join(dir, "config.json")) && slices.ContainsFunc([]string{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin"},
		func(name string) bool { return disk.Exists(filepath.Join(dir, name)) })
}

func (v *view) crowded(path string) bool {
	_, whole := snapshot.List(filepath.Join(v.p.top, path), crowdedFolder+v.p.storedIn[path])
	return !whole
}

// small reports whether a folder has few entries at all depths, and there is still room for them.
func (v *view) small(dir string) bool {
	left := min(smallFolder, mostEntries-v.entries)
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		entries, whole := snapshot.List(queue[0], max(left, 0))
		if left -= len(entries); !whole {
			return false
		}
		for _, e := range entries {
			if path := filepath.Join(queue[0], e.Name()); e.IsDir() || e.Type() == fs.ModeSymlink && isFolder(path) {
				queue = append(queue, path)
			}
		}
	}
	return true
}

// runsCodeIn tells a large folder such as data/ whose code the program uses from one that merely holds a script to download it.
func (v *view) runsCodeIn(dir string) bool {
	if v.crowded(dir) {
		v.p.tell(v.p.shown(dir)[0] + " has too many files to be copied, so trials read its code from the project itself")
		return false
	}
	for _, f := range v.p.Snapshot.Files {
		if path := filepath.Join(v.p.root, f.Path); f.Code && strings.HasPrefix(path, dir+"/") {
			if name := filepath.Base(path); name == "__init__.py" || !snapshot.IsSource(name) || v.named(name) || v.p.mentions.imports(filepath.Base(dir), name) {
				return true
			}
		}
	}
	return false
}

func (v *view) addFile(path string, info fs.FileInfo, r role) {
	p, name := v.p, filepath.Base(path)
	v.entries++
	fits := info.Size() <= largestCopy && v.copies+info.Size() <= copiesTotal && v.entries <= mostEntries
	switch {
	case (r == plain || p.holdsCode[filepath.Dir(path)] && snapshot.IsSource(name)) && v.isNewCode(path):
	case snapshot.IsSecret(name):
		v.layout[path] = entry{Kind: link, Source: filepath.Join(p.top, path)}
	case p.written[path] && r == data: // a program that lists the folder would not notice that it is missing
		v.layout[path] = p.fileEntry(copied, path, info)
	case p.written[path], v.leftByARun(path, info.Size(), r), r == outputs && !fits && !v.named(name) && p.mentions.of(name) == unmentioned:
		v.hidden = append(v.hidden, path)
	case fits && (r != data || filepath.Ext(name) != "" && p.mentions.of(name) == saved) && !strings.Contains(name, ".so") && info.Mode()&0o400 != 0:
		v.layout[path], v.copies = p.fileEntry(copied, path, info), v.copies+info.Size()
	case slices.Contains([]string{".out", ".err", ".log", ".lock"}, filepath.Ext(name)) && !v.named(name) && p.mentions.of(name) == unmentioned:
		v.layout[path] = entry{Kind: link, Source: filepath.Join(p.top, path)} // such as nohup.out, whose changes say nothing of a result
	default:
		v.layout[path] = p.fileEntry(link, path, info)
	}
}

// isNewCode reports whether a file that is not in the snapshot would be in one taken now.
func (v *view) isNewCode(path string) bool {
	p, live := v.p, filepath.Join(v.p.top, path)
	return v.inProject(path) && !p.live[path] && !p.live[p.root] && snapshot.IsCode(disk.Relative(p.Root, live)) &&
		(p.holdsCode[filepath.Dir(path)] || !snapshot.BeyondLink(live))
}

func (p *Project) fileEntry(k kind, path string, info fs.FileInfo) entry {
	return entry{k, filepath.Join(p.top, path), info.Size(), info.ModTime().Unix(), info.ModTime().UnixNano(), info.Mode()&0o100 != 0}
}

// leftByARun reports whether a file looks like the output of an earlier run by hand. If a trial saw it,
// it might resume from it, or overwrite it through a link.
func (v *view) leftByARun(path string, size int64, r role) bool {
	name := filepath.Base(path)
	if r == data || v.named(name) || strings.Contains(name, "pretrain") || snapshot.IsSource(name) {
		return false
	}
	resumes, weights := snapshot.IsResumePoint(name), snapshot.IsWeights(name)
	byHabit := resumes || snapshot.IsOutput(name)
	switch {
	case r == outputs && resumes, byHabit && weights && (r == outputs || v.p.holdsCode[filepath.Dir(path)]):
		return true
	case !byHabit && size <= largestCopy && (r != outputs || !weights):
		return false
	}
	mention := v.p.mentions.of(name)
	return mention == saved || byHabit && mention != unmentioned || r == outputs && weights && mention == unmentioned
}

// named reports whether the sweep itself names a file or folder.
func (v *view) named(name string) bool { return mentionIn(v.p.Settings, name) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
