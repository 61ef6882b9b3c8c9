package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"ablate/internal/disk"
	"ablate/internal/lazy"
	"ablate/sweeps/command/python"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// pythonFolder holds the modules that a trial's Python loads at its start.
const pythonFolder = ".ablate-python"

var pythonModules = sync.OnceValue(python.Modules)

// Folder is where one attempt runs.
type Folder struct {
	record
	p    *Project
	view *view
	name string // of the trial's files

	entered  time.Time
	setAside []string // the checkpoints that the program could not read
}

// Enter gives an attempt a folder, with the files that the trial's earlier attempts left. The folder has the same
// path in each of them, since checkpoints hold absolute paths.
func (p *Project) Enter(name string, attempt int) (f *Folder, err error) {
	path := kept.WorkDir(p.Base, name)
	if err := collect(p.Base, name, attempt); err != nil {
		return nil, err
	}
	p.mu.Lock()
	v := p.view()
	if last := len(p.spares) - 1; last >= 0 {
		f, p.spares = p.spares[last], p.spares[:last]
	}
	p.mu.Unlock()
	if f == nil {
		f = &Folder{p: p}
		err = f.create(p.sparePath(), p.workdir)
	}
	if err == nil && f.view != v {
		f.view, err = v, f.lay(v.layout)
	}
	if err == nil {
		f.name, err = name, f.assign(path, attempt)
	}
	if err != nil {
		f.discard()
		return nil, fmt.Errorf("preparing the trial's folder: %w", err)
	}
	p.prepared.Hold()
	if err := restore(kept.Dir(p.Base, name), f.path, f.From); err != nil {
		return nil, errors.Join(fmt.Errorf("bringing back the trial's files: %w", err), f.Leave(false))
	}
	f.entered, f.setAside = time.Now(), nil
	return f, nil
}

func (p *Project) sparePath() string {
	return kept.WorkDir(p.Base, sparePrefix()+rand.Text()[:10])
}

// lay makes the folder match a layout, and touches only what differs.
func (f *Folder) lay(wanted layout) error {
	for path, e := range f.Layout {
		if wanted[path] != e {
			if err := os.RemoveAll(filepath.Join(f.path, path)); err != nil {
				return err
			}
			delete(f.Layout, path)
		}
	}
	var missing []string
	for path := range wanted {
		if f.Layout[path].Kind == 0 {
			missing = append(missing, path)
		}
	}
	slices.Sort(missing) // a folder before what is in it
	for _, path := range missing {
		if err := f.put(path, wanted[path]); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return f.save()
}

func (f *Folder) put(path string, e entry) (err error) {
	target := filepath.Join(f.path, path)
	switch e.Kind {
	case directory:
		err = os.Mkdir(target, 0o777)
	case link:
		err = os.Symlink(e.Source, target)
	case stored:
		var content []byte
		if name, ours := strings.CutPrefix(path, pythonFolder+"/"); ours {
			content = pythonModules()[name]
		} else if content, err = f.p.Snapshot.Read(e.Source); err != nil {
			return err
		}
		err = write(target, e, func(file *os.File) error { _, err := file.Write(content); return err })
	case copied:
		source, gone := os.Open(e.Source)
		if gone != nil {
			return nil // it has been removed since, or is closed to this user
		}
		defer func() { _ = source.Close() }()
		err = write(target, e, func(file *os.File) (err error) {
			e.Size, err = io.Copy(file, io.LimitReader(source, e.Size))
			return err
		})
	}
	if err == nil {
		f.Layout[path] = e
	}
	return err
}

func write(path string, e entry, fill func(*os.File) error) error {
	mode := fs.FileMode(0o666)
	if e.Executable {
		// A child forked meanwhile would hold the file open for writing, and running it would fail.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		mode = 0o777
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close(), os.Chtimes(path, time.Time{}, time.Unix(e.Time, 0)))
}

// Workdir is where the program starts.
func (f *Folder) Workdir() string { return disk.From(f.path, f.p.workdir) }

// Argument makes an argument that names a stored file name its copy, where it would not by itself.
func (f *Folder) Argument(word string) string {
	flag, path, assigned := strings.Cut(word, "=")
	if flag += "="; !assigned {
		flag, path = "", word
	}
	live, isStored, _ := f.p.Find(path)
	if copy := filepath.Join(f.path, f.p.inside(live)); isStored && (filepath.IsAbs(path) || filepath.IsAbs(f.p.workdir) && strings.ContainsAny(path, "./") ||
		!assigned && snapshot.IsSource(path) && disk.From(f.Workdir(), path) != copy) {
		return flag + copy
	}
	return word
}

// Variables adds what keeps Python's tools to the copy.
func (f *Folder) Variables(variables map[string]string) {
	variables["PWD"] = f.Workdir()
	variables["ABLATE_PROJECT"], variables["ABLATE_PROJECT_COPY"] = f.p.top, f.path
	variables["PYTHONPATH"] = strings.TrimSuffix(filepath.Join(f.path, pythonFolder)+":"+os.Getenv("PYTHONPATH"), ":")
	// `uv run` would install the copy into the project's environment, in place of the project.
	if _, set := os.LookupEnv("UV_NO_SYNC"); !set && f.Layout[filepath.Join(f.p.root, ".venv")].Kind == link {
		variables["UV_NO_SYNC"] = "1"
	}
}

var notFound = lazy.Regexp(`(?im)^.*(no such|not ?found|not exist|n.t exist|(not|n.t|unable to|failed to) (find|open|load|read|locate)|missing|no file).*$`)

// Reveal adds the hidden files that a failed program's output says are missing, and names them. A program that
// cannot do without such a file reads it as an input; one that can was only going to resume from it.
func (f *Folder) Reveal(output string) (revealed []string, err error) {
	complaints := strings.Join(notFound().FindAllString(output, -1), "\n")
	for _, path := range f.view.hidden {
		info, gone := os.Stat(filepath.Join(f.p.top, path))
		spelt := f.p.shown(path)[0]
		nested := strings.Contains(complaints, strings.TrimSuffix(filepath.Base(filepath.Dir(path)), ".")+"/"+filepath.Base(path))
		if gone != nil || disk.Exists(filepath.Join(f.path, path)) || !mentionIn(complaints, filepath.Base(path)) || strings.Contains(spelt, "/") && !nested && !f.onlyOfItsName(path) {
			continue
		}
		e := entry{Kind: link, Source: filepath.Join(f.p.top, path)}
		if f.p.mu.Lock(); !info.IsDir() && (info.Size() <= largestCopy || f.p.written[path]) {
			e = f.p.fileEntry(copied, path, info)
		} else if !info.IsDir() {
			e = f.p.fileEntry(link, path, info)
		}
		f.p.tell(fmt.Sprintf("The program needs %s, so each trial is started again with it; listing it under `shared` saves that", spelt))
		f.p.mu.Unlock()
		if err := f.put(path, e); err != nil {
			return nil, err
		}
		revealed = append(revealed, spelt)
	}
	if revealed == nil {
		return nil, nil
	}
	f.stale = true
	return revealed, f.save()
}

func (f *Folder) onlyOfItsName(path string) bool {
	return !slices.ContainsFunc(f.view.hidden, func(other string) bool { return other != path && filepath.Base(other) == filepath.Base(path) })
}

// Overwritten names the linked files of the project that have changed since the attempt began. This trial or one beside it
// may have written through the link, so the attempt's result cannot be trusted. Later attempts start without those files.
func (f *Folder) Overwritten() []string {
	var changed []string
	for path, e := range f.Layout {
		if e.Kind == link && e.Version != 0 {
			if info, err := os.Stat(e.Source); err == nil && (info.ModTime().UnixNano() != e.Version || info.Size() != e.Size) {
				changed = append(changed, path)
			}
		}
	}
	if changed == nil {
		return nil
	}
	f.p.mu.Lock()
	defer f.p.mu.Unlock()
	for _, path := range changed {
		f.p.written[path] = true
	}
	f.p.current.expiry = time.Time{}
	return f.p.shown(changed...)
}

// Leave moves what the attempt wrote to the trial's files. If the trial is done, its downloads go to the project.
func (f *Folder) Leave(done bool) error {
	defer f.p.prepared.Release()
	if !f.held() { // a later attempt has taken the files over, or the trial has been removed
		return f.lock.Close()
	}
	written, err := f.keepWritten(kept.Dir(f.p.Base, f.name))
	if err != nil {
		return errors.Join(fmt.Errorf("keeping the trial's files: %w", err), f.lock.Close()) // the next attempt tries again
	}
	f.p.shareData(&f.record, written, kept.Dir(f.p.Base, f.name), done)
	if f.stale {
		f.view, f.stale = nil, false
	}
	f.p.mu.Lock()
	reused := !f.p.closed && (f.From == "." || f.Layout[f.From].Kind != 0) && f.move(f.p.sparePath()) == nil
	if reused {
		f.p.spares = append(f.p.spares, f)
	}
	f.p.mu.Unlock()
	if !reused {
		f.discard()
	}
	return nil
}

// restore moves a trial's kept files into dir, a path inside top, and those under parentName into the folder above it.
// They may come from another machine, so none leaves top, or replaces the record.
func restore(files, top, dir string) error {
	entries, _ := snapshot.List(files, 1<<30)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.Name() == parentName && e.IsDir() && dir != "." || path == recordName {
			continue
		}
		if err := move(filepath.Join(files, e.Name()), filepath.Join(top, path)); err != nil {
			return err
		}
	}
	// Last, since one of these may put a link in the place of dir.
	if above := filepath.Join(files, parentName); len(entries) > 0 && disk.Exists(above) {
		if err := restore(above, top, filepath.Dir(dir)); err != nil {
			return err
		} else if info, err := os.Lstat(filepath.Join(top, dir)); err != nil || !info.IsDir() {
			return errors.New("one of them has taken the place of the working folder")
		}
	}
	_ = os.Remove(files) // it is empty, if it is there at all
	return nil
}
