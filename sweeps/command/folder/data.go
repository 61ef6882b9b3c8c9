package folder

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"ablate/internal/disk"
	"ablate/internal/lazy"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// A trial that downloads a data set writes it in its own folder, where no other can read half of it. When that trial is
// done, the download moves to the project, as if the script had been run by hand, and later trials find it there.
// What a program computes may depend on its parameters, so that is never shared.

// shareData moves a finished trial's downloads to the project, and drops any trial's copy of what is there already.
func (p *Project) shareData(r *record, written []string, files string, done bool) {
	downloads := slices.DeleteFunc(written, func(path string) bool {
		from := filepath.Dir(path)
		for !p.holdsProgram[from] {
			from = filepath.Dir(from)
		}
		below := disk.Relative(from, path)
		if isFolder(filepath.Join(files, r.keptName(path))) {
			below += "/."
		}
		return !snapshot.Under(below, snapshot.IsDataFolder) || snapshot.Under(below, snapshot.IsOutputFolder) || p.stored[path].Kind == stored
	})
	if len(downloads) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.lockData()()
	for _, path := range downloads {
		own := filepath.Join(files, r.keptName(path))
		if share(own, filepath.Join(p.top, path), done && p.downloads()); done {
			p.linkEqual(own, path)
		}
		for dir := filepath.Dir(own); len(dir) >= len(files) && os.Remove(dir) == nil; dir = filepath.Dir(dir) { // those that are empty now
		}
	}
	p.current.expiry = time.Time{}
}

var downloading = lazy.Regexp(`(?i)download|fetch|urlretrieve|urlopen|requests\.get|wget|curl |gdown|load_dataset|from_pretrained`)

// mayDownload reports whether any of the code speaks of downloading.
func (p *Project) mayDownload() bool {
	return slices.ContainsFunc(p.Snapshot.Files, func(f snapshot.File) bool { return downloading().Match(p.Snapshot.Text(f)) })
}

// NeededData lists the project's folders of data that the program names, unless it may download them itself.
func (p *Project) NeededData() []string {
	return slices.DeleteFunc(slices.Clone(p.Snapshot.Data), func(path string) bool {
		name := filepath.Base(path)
		asPath := regexp.MustCompile(`(?m)(^|[\s"'=:]|\./)` + regexp.QuoteMeta(name) + `/|["'](\.+/)*` + regexp.QuoteMeta(name) + `["']|\./` + regexp.QuoteMeta(name) + `\b`)
		return !asPath.MatchString(p.Settings) && !slices.ContainsFunc(p.Snapshot.Files, func(f snapshot.File) bool { return asPath.Match(p.Snapshot.Text(f)) }) || p.downloads()
	})
}

// linkEqual keeps one copy of the data that finished trials have made alike.
func (p *Project) linkEqual(own, path string) {
	for _, f := range kept.List(own) {
		name := filepath.Join(path, f.Name)
		if first := p.firstCopies[name]; !disk.SameContent(first, f.Path) {
			p.firstCopies[name] = f.Path
		} else if os.Link(first, f.Path+".link") == nil {
			_ = os.Rename(f.Path+".link", f.Path) // in one folder, it does not fail
		}
	}
}

// lockData keeps all workers of a home from looking at the project while a download is moved into it.
func (p *Project) lockData() (unlock func()) {
	lock := flock.New(filepath.Join(p.Base, "work", "data.lock"))
	_ = lock.Lock() // without locks, only this worker's trials are kept from it
	return func() { _ = lock.Close() }
}

// share leaves with the trial whatever it cannot move, as to a project that is read-only.
func share(own, project string, done bool) {
	info, err := os.Lstat(own)
	if err != nil || isOutput(info.Name(), info.IsDir()) {
		return
	}
	entries, _ := snapshot.List(own, 1<<30)
	switch {
	case !disk.Exists(project) && !done:
	case !disk.Exists(project) && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isOutput(e.Name(), e.IsDir()) }):
		if os.MkdirAll(filepath.Dir(project), 0o777) == nil && os.Rename(own, project) != nil && info.IsDir() {
			copyAcross(own, project)
		}
	case info.IsDir():
		for _, e := range entries {
			share(filepath.Join(own, e.Name()), filepath.Join(project, e.Name()), done)
		}
		_ = os.Remove(own) // if it is empty now
	case disk.SameContent(own, project):
		_ = os.Remove(own)
	}
}

func isOutput(name string, folder bool) bool {
	if folder {
		return snapshot.IsCache(name) || snapshot.IsOutputFolder(name)
	}
	return snapshot.IsCache(name) || snapshot.IsOutput(name) || snapshot.IsResumePoint(name)
}

// copyAcross moves a folder to another file system, whole or not at all.
func copyAcross(from, to string) {
	partial := filepath.Join(filepath.Dir(to), ".partial-"+rand.Text())
	if os.CopyFS(partial, os.DirFS(from)) == nil && os.Rename(partial, to) == nil {
		partial = from
	}
	_ = disk.Remove(partial)
}
