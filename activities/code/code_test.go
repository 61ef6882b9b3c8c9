package code

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ablate/activities/ledger"
	"ablate/sweeps/command"
)

func write(t *testing.T, dir, content string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	if output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func wantChanges(t *testing.T, w *Watcher, change func(), want string) {
	t.Helper()
	before, err := w.Take()
	if err != nil {
		t.Fatal(err)
	}
	change()
	now, err := w.Take()
	if got := strings.Join(Changes(before, now), ", "); err != nil || got != want || (before.Digest == now.Digest) != (want == "") {
		t.Errorf("changes: %q, %v; want %q", got, err, want)
	}
}

func TestTrackedSourcesCount(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "study")
	tracked := []string{"lib/mödel.py", "conf/a b.yaml", "sweep.yaml", "README.md", "plots.ipynb", "results.csv", "../other.py"}
	write(t, dir, "1", tracked...)
	git(t, root, "init")
	git(t, root, "add", ".")
	write(t, dir, "1", "train.py", "scratch.py")
	w := NewWatcher(dir, &ledger.Command{Program: command.Program{Template: command.DefaultTemplate(), Program: "./train.py", File: "sweep.yaml"}})
	wantChanges(t, w, func() { write(t, dir, "1", tracked...) }, "")
	wantChanges(t, w, func() { write(t, dir, "2", append(tracked, "train.py", "scratch.py")...) }, "conf/a b.yaml, lib/mödel.py, train.py")
	wantChanges(t, w, func() { git(t, dir, "add", "scratch.py") }, "scratch.py (new)")
	wantChanges(t, w, func() { _ = os.Remove(filepath.Join(dir, "scratch.py")) }, "scratch.py (gone)")
	wantChanges(t, w, func() { w.command.Template[1] = "python3" }, "(the command)")
}

func TestInputsReplaceGit(t *testing.T) {
	dir := t.TempDir()
	all := []string{"run.sh", "out.json", "sweep.yaml", "a.yaml", "b.py", "src/x/c.txt", "src/__pycache__/c.pyc", "src/.c.txt.swp"}
	write(t, dir, "1", all...)
	program := command.Program{Template: []string{"sh", "run.sh", "out.json"}, Inputs: []string{"**/*.yaml", "src/"}, File: "sweep.yaml"}
	wantChanges(t, NewWatcher(dir, &ledger.Command{Program: program}), func() { write(t, dir, "2", all...) }, "a.yaml, run.sh, src/x/c.txt")
	program.Inputs = []string{"scr/*.py"}
	if _, err := Take(dir, &ledger.Command{Program: program}); err == nil || !strings.Contains(err.Error(), "scr/*.py matches no file") {
		t.Errorf("a glob without a match gave %v", err)
	}
}
