package folder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/disk"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}

func open(t testing.TB, root, base string, script ...string) *Project {
	t.Helper()
	code, err := snapshot.Take(&snapshot.Source{Dir: root, Scripts: script})
	check(t, err)
	check(t, code.Spool(t.Context(), func(_ context.Context, hashes []string) (map[string][]byte, error) { return code.Batch(hashes) }, base))
	p, err := Open(Options{Snapshot: code, Root: root, Base: base, Notify: func(string) {}})
	check(t, err)
	t.Cleanup(p.Close)
	return p
}

// contents reads the files under a folder, and follows links to files.
func contents(dir string) map[string]string {
	files := map[string]string{}
	for _, f := range kept.List(dir) {
		content, _ := os.ReadFile(f.Path)
		files[f.Name] = string(content)
	}
	return files
}

// Trials write, remove and replace at random, and are killed now and then. Each sees the project and its own files alone.
func TestNoTrialSeesAnothersWrites(t *testing.T) {
	random, root, base := rand.New(rand.NewPCG(3, 4)), filepath.Join(t.TempDir(), "a/b/study"), t.TempDir()
	names := []string{"train.py", "pkg/net.py", "conf/base.yaml", "notes.txt", "images/a.png", "new.txt", "pkg/new/deep.txt", "logs/run.log"}
	project := map[string]string{}
	for _, name := range names[:5] {
		project[name] = "project"
		put(t, filepath.Join(root, name), "project")
	}
	p, own := open(t, root, base), map[string]map[string]string{}
	for attempt := 1; attempt < 300; attempt++ {
		trial := fmt.Sprint("trial", random.IntN(40))
		if own[trial] == nil {
			own[trial] = map[string]string{}
		}
		f, err := p.Enter(trial, attempt)
		check(t, err)
		want := maps.Clone(project)
		maps.Copy(want, own[trial])
		if got := contents(f.Workdir()); !maps.Equal(got, want) {
			t.Fatalf("attempt %d sees %v, not %v", attempt, got, want)
		}
		name := names[random.IntN(len(names))]
		if random.IntN(4) > 0 {
			own[trial][name] = fmt.Sprintf("%7d", attempt) // as long as the project's
			put(t, filepath.Join(f.Workdir(), name), own[trial][name])
		} else {
			top, _, _ := strings.Cut(name, "/")
			check(t, os.RemoveAll(filepath.Join(f.Workdir(), top)))
			maps.DeleteFunc(own[trial], func(name, _ string) bool { return strings.HasPrefix(name, top) })
		}
		if random.IntN(5) > 0 {
			check(t, f.Leave(true))
		} else {
			check(t, f.lock.Close())
		}
		if listed := kept.List(kept.Dir(base, trial), Unkept(base, trial)...); len(listed) != len(own[trial]) {
			t.Fatalf("attempt %d left %v, not %v", attempt, listed, own[trial])
		}
	}
	if got := contents(root); !maps.Equal(got, project) {
		t.Errorf("the project has become %v", got)
	}
}

func TestAnAttemptThatWasGivenUpOnLeavesItsSuccessorAlone(t *testing.T) {
	p := open(t, t.TempDir(), t.TempDir())
	late, err := p.Enter("trial", 1)
	check(t, err)
	next, err := p.Enter("trial", 2)
	check(t, err)
	put(t, filepath.Join(next.Workdir(), "model.pt"), "second")
	check(t, late.Leave(true))
	if _, err := p.Enter("trial", 1); !errors.Is(err, ErrSuperseded) || contents(next.Workdir())["model.pt"] != "second" {
		t.Errorf("got %v, and the folder has %v", err, contents(next.Workdir()))
	}
}

// os.walk and rglob pass over a link to a folder unless they start at it.
func TestADataFolderIsWholeToAWalk(t *testing.T) {
	for _, files := range []int{10, 2 * smallFolder} {
		root := t.TempDir()
		put(t, filepath.Join(root, "data/download.sh"), "")
		for i := range files - 1 {
			put(t, filepath.Join(root, fmt.Sprintf("data/class%d/step%d.pt", i%2, i)), "")
		}
		f, err := open(t, root, t.TempDir()).Enter("trial", 1)
		check(t, err)
		if got := len(kept.List(f.Workdir() + "/data/")); got != files {
			t.Errorf("a walk finds %d of %d files", got, files)
		}
	}
}

func enter(t testing.TB, p *Project, trial string) *Folder {
	t.Helper()
	f, err := p.Enter(trial, 1)
	check(t, err)
	return f
}

func TestTheNameOfAProgramsFolderMeansNothing(t *testing.T) {
	for _, dir := range []string{"examples/mnist", "data_augmentation", "experiments/2024-01-05", "runs/first"} {
		root, base := filepath.Join(t.TempDir(), "a/b/study"), t.TempDir()
		want := map[string]string{"train.py": "download()", "net.py": "stored", "params.json": "stored", "data/shard0.pt": ""}
		for name, content := range want {
			put(t, filepath.Join(root, dir, name), content)
		}
		put(t, filepath.Join(root, dir, "last.ckpt"), "stale")
		p := open(t, root, base, dir+"/train.py")
		put(t, filepath.Join(root, dir, "net.py"), "edited")
		put(t, filepath.Join(root, dir, "params.json"), "edited")
		f := enter(t, p, "trial")
		if got := contents(filepath.Join(f.Workdir(), dir)); !maps.Equal(got, want) {
			t.Errorf("%s: the trial sees %v", dir, got)
		}
		put(t, filepath.Join(f.Workdir(), dir, "cnn.pt"), "own")
		put(t, filepath.Join(f.Workdir(), dir, "data/shard1.pt"), "download")
		check(t, f.Leave(true))
		if got := contents(kept.Dir(base, "trial")); !maps.Equal(got, map[string]string{dir + "/cnn.pt": "own"}) || !disk.Exists(filepath.Join(root, dir, "data/shard1.pt")) {
			t.Errorf("%s: the trial keeps %v", dir, got)
		}
	}
}

func TestCodeBehindALinkIsThere(t *testing.T) {
	root, elsewhere := filepath.Join(t.TempDir(), "a/b/study"), t.TempDir()
	put(t, filepath.Join(root, "train.py"), "download(); ")
	if git, err := exec.LookPath("git"); err == nil {
		check(t, exec.Command(git, "init", "-q", root).Run())
	}
	put(t, filepath.Join(elsewhere, "common/__init__.py"), "stored")
	check(t, os.Symlink(filepath.Join(elsewhere, "common"), filepath.Join(root, "common")))
	check(t, os.Symlink(elsewhere, filepath.Join(root, "vendor")))
	p := open(t, root, t.TempDir())
	put(t, filepath.Join(elsewhere, "common/__init__.py"), "edited")
	if got := contents(enter(t, p, "trial").Workdir()); got["common/__init__.py"] != "stored" || got["vendor/common/__init__.py"] == "" {
		t.Errorf("the trial sees %v", got)
	}
}

func TestADataFileThatChangedIsStillThere(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a/b/study")
	put(t, filepath.Join(root, "data/part1.csv"), "1")
	p := open(t, root, t.TempDir())
	first := enter(t, p, "first")
	put(t, filepath.Join(root, "data/part1.csv"), "1,2")
	if changed, got := first.Overwritten(), contents(enter(t, p, "second").Workdir()); len(changed) != 1 || got["data/part1.csv"] != "1,2" {
		t.Errorf("after %v changed, a trial sees %v", changed, got)
	}
}

func TestAFolderFullOfCheckpointsIsNotShared(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a/b/study")
	for i := range 2 * smallFolder {
		put(t, filepath.Join(root, fmt.Sprintf("models/epoch_%d.pt", i)), "by hand")
	}
	f := enter(t, open(t, root, t.TempDir()), "trial")
	put(t, filepath.Join(f.Workdir(), "models/epoch_0.pt"), "own")
	if got, now := contents(f.Workdir()), contents(root)["models/epoch_0.pt"]; len(got) != 1 || now != "by hand" {
		t.Errorf("the trial sees %d files, and the project's has become %q", len(got), now)
	}
}

func TestExpectedWritesAmongDataCostNoAttempt(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a/b/study")
	put(t, filepath.Join(root, "train.py"), `np.save("data/split.npy", split)`)
	put(t, filepath.Join(root, "data/split.npy"), "by hand")
	put(t, filepath.Join(root, "data/nohup.out"), "")
	f := enter(t, open(t, root, t.TempDir()), "trial")
	put(t, filepath.Join(f.Workdir(), "data/split.npy"), "own")
	put(t, filepath.Join(root, "data/nohup.out"), "more")
	if changed, now := f.Overwritten(), contents(root)["data/split.npy"]; changed != nil || now != "by hand" {
		t.Errorf("%v changed, and the project's file has become %q", changed, now)
	}
}
