package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/disk"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

func TestNothingIsWrittenOutsideAFolder(t *testing.T) {
	code := &snapshot.Snapshot{Files: []snapshot.File{{Path: "../../../../../x.py"}}}
	if _, err := Open(Options{Snapshot: code, Root: "/project", Base: t.TempDir()}); err == nil {
		t.Error("a snapshot with a file above the root was opened")
	}

	dir := t.TempDir()
	at := func(path string) string { return filepath.Join(dir, path) }
	if err := errors.Join(
		os.MkdirAll(at("top/a"), 0o777), os.MkdirAll(at("deep/_parent/_parent/x"), 0o777), os.MkdirAll(at("other/y"), 0o777), os.Mkdir(at("linked"), 0o777),
		os.Symlink(at("other"), at("linked/_parent")), restore(at("deep"), at("top"), "a"), restore(at("linked"), at("top"), "a"),
	); err != nil {
		t.Fatal(err)
	}
	if disk.Exists(at("x")) || !disk.Exists(at("top/_parent/x")) || !disk.Exists(at("other/y")) {
		t.Error("a trial's files reached beyond its folder")
	}
}

// A trial's files come from another machine, with links where its folders would be.
func TestNothingIsWrittenThroughATrialsLinks(t *testing.T) {
	for _, link := range []string{"_parent/study", "_parent/_parent/b", "_parent/study/_parent"} {
		root, base, outside := filepath.Join(t.TempDir(), "a/b/study"), t.TempDir(), t.TempDir()
		put(t, filepath.Join(root, "train.py"), "")
		p, files := open(t, root, base), kept.Dir(base, "t")
		for _, name := range []string{"x", "_parent/x", "_parent/_parent/_parent/" + recordName} {
			put(t, filepath.Join(files, name), "theirs")
		}
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(files, link)), 0o777))
		check(t, os.Symlink(outside, filepath.Join(files, link)))
		if f, err := p.Enter("t", 2); err == nil {
			if !f.held() || snapshot.BeyondLink(f.Workdir()+"/x") {
				t.Errorf("%s: the record or the working folder was replaced", link)
			}
			check(t, f.Leave(true))
		}
		if info, err := os.Lstat(files); len(contents(outside)) > 0 || err == nil && !info.IsDir() {
			t.Errorf("%s: the files are a link, or have gone outside: %v", link, contents(outside))
		}
		if f, err := p.Enter("next", 1); err != nil || snapshot.BeyondLink(f.Workdir()+"/x") {
			t.Errorf("%s: the next trial has no sound folder: %v", link, err)
		}
	}
}

func TestStoredFilesAreNotWrittenIntoASharedFolder(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a/b/study")
	for i := range 40 {
		put(t, filepath.Join(root, fmt.Sprintf("lib%d/pkg/m%d.py", i%10, i)), "")
	}
	options := open(t, root, t.TempDir()).Options
	for i := range 10 {
		options.Shared = append(options.Shared, fmt.Sprint("lib", i))
	}
	p, err := Open(options)
	check(t, err)
	defer p.Close()
	f, err := p.Enter("t", 1)
	check(t, err)
	check(t, f.Leave(true))
}
