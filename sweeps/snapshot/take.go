package snapshot

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ablate/internal/disk"
	"ablate/internal/lazy"
	"ablate/internal/usage"
)

// The limits of a snapshot. Sizes are in bytes.
const (
	mostFiles     = 100_000
	largestTotal  = 256 << 20
	largestSource = 16 << 20
	largestOther  = 1 << 20 // a larger file that is not source is data
	// Small tracked files that are not code, such as a list of prompts, are stored up to these totals.
	mostOthers  = 2000
	othersTotal = 16 << 20
)

// reason is why a file is offered to a snapshot. A stronger one is higher.
type reason int

const (
	tracked reason = iota // it is not code, but switching branch would change it
	found                 // it looks like code
	named                 // the sweep names it, as its program or under inputs
)

// Source says where a program's code is.
type Source struct {
	Dir, File string   // the sweep file's folder and name
	Workdir   string   // where the program starts: relative to Dir, or absolute
	Inputs    []string // globs that name the code; without them the project is searched
	Scripts   []string // the words of the command that may name a file that it runs
	Command   string   // changes when the program is started differently
}

// CommandDigest is what a snapshot keeps of the command.
func (source *Source) CommandDigest() string { return digest([]byte(source.Command)) }

// Take lists and hashes a program's project.
func Take(source *Source) (*Snapshot, error) {
	dir := resolved(source.Dir)
	workdir, plain := resolved(disk.From(dir, source.Workdir)), dir
	if filepath.IsLocal(disk.Relative(workdir, dir)) {
		plain = workdir
	}
	home := findProject(dir, plain)
	programs := scripts(source.Scripts, workdir, dir)
	if !filepath.IsLocal(disk.Relative(home.root, workdir)) && slices.ContainsFunc(programs, func(path string) bool { return filepath.IsLocal(disk.Relative(workdir, path)) }) {
		home = findProject(workdir, workdir) // the sweep file is kept apart from the project
	}
	t := &taker{
		Snapshot: &Snapshot{
			Dir: disk.Relative(home.root, dir), Back: disk.Relative(dir, home.root), Workdir: disk.Relative(home.root, workdir),
			Command: source.CommandDigest(),
		},
		root: home.root, sweepFile: filepath.Join(dir, source.File), offers: map[string]reason{},
	}
	for _, script := range programs {
		t.Programs = append(t.Programs, disk.Relative(home.root, filepath.Dir(script)))
	}
	var err error
	if len(source.Inputs) > 0 {
		t.Live, err = []string{"."}, t.offerInputs(source.Inputs, dir, workdir)
	} else {
		err = t.offerProject(home)
	}
	for _, script := range programs {
		if t.offer(script, named); err == nil && len(source.Inputs) == 0 && !filepath.IsLocal(disk.Relative(home.root, script)) {
			err = t.offerNeighbours(script)
		}
	}
	if err == nil {
		err = t.read()
	}
	if err != nil {
		return nil, usage.Errorf("storing the code: %w", err)
	}
	slices.Sort(t.Live)
	t.inProject(t.root)
	t.findData(workdir)
	t.Commit = home.commit(t.Snapshot)
	return t.Snapshot, nil
}

type taker struct {
	*Snapshot
	root, sweepFile string
	offers          map[string]reason // by absolute path
}

func (t *taker) offer(path string, why reason) { t.offers[path] = max(t.offers[path], why) }

// findData looks beside the program and in the project's root, for folders that hold more than the snapshot has of them.
func (t *taker) findData(workdir string) {
	for _, dir := range slices.Compact([]string{t.root, workdir}) {
		entries, _ := List(dir, dataAfter)
		for _, e := range entries {
			if !IsDataFolder(e.Name()) {
				continue
			}
			path := disk.Relative(t.root, filepath.Join(dir, e.Name()))
			inside, _ := List(filepath.Join(dir, e.Name()), dataAfter)
			if slices.ContainsFunc(inside, func(inner fs.DirEntry) bool {
				name := filepath.Join(path, inner.Name())
				return !strings.HasPrefix(inner.Name(), ".") && !isEnvironment(inner.Name()) && !isDocument(name) &&
					!slices.ContainsFunc(t.Files, func(f File) bool { return !f.Unstored && (f.Path == name || strings.HasPrefix(f.Path, name+"/")) })
			}) {
				t.Data = append(t.Data, path)
			}
		}
	}
}

// scripts finds each name in the first of dirs that has it. An interpreter is left out, as a part of its environment.
func scripts(names []string, dirs ...string) (paths []string) {
	for _, word := range names {
		for _, dir := range dirs {
			path := disk.From(dir, word)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				if folder := filepath.Dir(path); filepath.Base(folder) != "bin" || !IsEnvironment(filepath.Dir(folder)) {
					paths = append(paths, filepath.Join(resolved(folder), filepath.Base(path)))
				}
				break
			}
		}
	}
	return paths
}

func (t *taker) offerProject(p project) error {
	known, err := p.tracked()
	if err != nil {
		return err
	}
	for _, path := range known {
		name := filepath.Base(path)
		if IsCode(path) && !Under(path, func(folder string) bool { return folder == ".hydra" }) {
			t.offer(filepath.Join(p.root, path), found)
		} else if !isDocument(name) && !IsWeights(name) && !IsResumePoint(name) {
			t.offer(filepath.Join(p.root, path), tracked)
		}
	}
	code, _, _ := p.search(".")
	// A program may lie in a folder that is named like one of runs or data.
	for _, dir := range t.Programs {
		if dir = disk.Relative(p.root, filepath.Join(t.root, dir)); dir != "." && filepath.IsLocal(dir) {
			beside, _, _ := project{root: filepath.Join(p.root, dir)}.search(".")
			for _, path := range beside {
				code = append(code, filepath.Join(dir, path))
			}
		}
	}
	slices.Sort(code)
	var untracked []string
	for _, path := range slices.Compact(code) {
		if _, known := t.offers[filepath.Join(p.root, path)]; !known {
			untracked = append(untracked, path)
		}
		t.offer(filepath.Join(p.root, path), found)
	}
	// git refuses to say anything of a path through a link.
	ignored, err := p.ignored(slices.DeleteFunc(untracked, func(path string) bool { return BeyondLink(filepath.Join(p.root, path)) }))
	for _, path := range ignored {
		delete(t.offers, filepath.Join(p.root, path))
		t.Live = append(t.Live, disk.Relative(t.root, filepath.Join(p.root, path)))
	}
	return err
}

// offerNeighbours takes in the code around a script that lies outside the project: its repository, or else the sources beside it.
func (t *taker) offerNeighbours(script string) error {
	dir := filepath.Dir(script)
	if p := findProject(dir, dir); p.git {
		return t.offerProject(p)
	}
	entries, _ := List(dir, dataAfter)
	for _, entry := range entries {
		if IsSource(entry.Name()) {
			t.offer(filepath.Join(dir, entry.Name()), found)
		}
	}
	return nil
}

// offerInputs expands globs from the first of dirs where they match. A folder stands for all that is in it, apart from
// what is hidden or what Python writes as it runs.
func (t *taker) offerInputs(globs []string, dirs ...string) error {
	for _, glob := range globs {
		var matches []string
		for _, dir := range dirs {
			base, pattern := doublestar.SplitPattern(filepath.Clean(glob))
			if info, err := os.Stat(disk.From(dir, glob)); err == nil && info.IsDir() {
				base, pattern = glob, "**"
			}
			var err error
			if matches, err = doublestar.Glob(os.DirFS(disk.From(dir, base)), pattern, doublestar.WithFilesOnly()); err != nil {
				return fmt.Errorf("inputs: %s: %w", glob, err)
			}
			matches = slices.DeleteFunc(matches, func(match string) bool {
				return strings.Contains(match, "__pycache__/") || strings.Contains("/"+match, "/.") && !strings.Contains("/"+pattern, "/.")
			})
			for _, match := range matches {
				t.offer(filepath.Join(disk.From(dir, base), match), named)
			}
			if len(matches) > 0 {
				break
			}
		}
		if len(matches) == 0 {
			return fmt.Errorf("inputs: %s matches no file", glob)
		}
	}
	return nil
}

// submitCode finds a join code that allows more than a worker's does, as in the script that starts the sweep.
var submitCode = lazy.Regexp(`ablate_submit_[a-z2-7]{32}`)

// read lists the offered files that are within the limits.
func (t *taker) read() error {
	var stored, others struct{ files, bytes int64 }
	for _, path := range slices.Sorted(maps.Keys(t.offers)) {
		why, name := t.offers[path], filepath.Base(path)
		if why == tracked && others.files >= mostOthers {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() { // a tracked file may have been deleted
			continue
		}
		if why == tracked && others.bytes+info.Size() > othersTotal {
			continue
		}
		f := File{Path: disk.Relative(t.root, path), Executable: info.Mode()&0o100 != 0, Code: why != tracked && path != t.sweepFile}
		var content []byte
		f.Unstored = IsSecret(name) || info.Size() > largestSource || info.Size() > largestOther && !IsSource(name) && (why != named || !f.Executable) ||
			why == named && !IsCode(f.Path) && !f.Executable && (Under(f.Path, IsDataFolder) || others.files >= mostOthers || others.bytes > othersTotal)
		if !f.Unstored {
			if content, err = os.ReadFile(path); err != nil && why == named {
				return err
			}
			f.Unstored = err != nil || !IsSource(name) && bytes.Contains(content, []byte("PRIVATE KEY-----")) || submitCode().Match(content)
		}
		switch {
		case f.Unstored && why == named:
			if f.Hash, err = disk.Hash(path); err != nil {
				return err
			}
		case f.Unstored:
			t.Live = append(t.Live, f.Path)
			continue
		default:
			f.Hash, f.Code = hashOf(content), f.Code && !isSweepFile(name, content)
			if !IsCode(f.Path) {
				others.files, others.bytes = others.files+1, others.bytes+info.Size()
			}
			if stored.files, stored.bytes = stored.files+1, stored.bytes+info.Size(); stored.files > mostFiles || stored.bytes > largestTotal {
				return fmt.Errorf("%s has more than the %d files or %d MiB of code that a sweep can store; list what the program needs under `inputs:`",
					t.root, mostFiles, largestTotal>>20)
			}
		}
		t.Files = append(t.Files, f)
	}
	slices.SortFunc(t.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return nil
}
