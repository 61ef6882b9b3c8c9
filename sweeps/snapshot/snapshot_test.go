package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/internal/disk"
)

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func code(t *testing.T, dir string, p Source) (paths []string) {
	t.Helper()
	p.Dir = dir
	s, err := Take(&p)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range s.Files {
		if f.Code {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func TestWhatCountsAsCode(t *testing.T) {
	want := []string{
		"Makefile", "conf/checkpoint/last.yaml", "conf/data/cifar.json", "conf/model.json", "data/loader.py", "experiments/first/run.sh",
		"requirements-dev.txt", "results/plot.py", "src/models/model.py", "src/tokenizer.py", "train.py", "vocab.json",
	}
	others := []string{
		"README.md", "analysis.ipynb", "results.json", "state.json", "data/train.json", "model.pt", ".env", "secrets.yaml", "api_key.py",
		".venv/lib/x.py", "env/pyvenv.cfg", "env/lib/y.py", "node_modules/z.js", "wandb/run-1/files/train.py", "outputs/lr0.1/train.py",
		"lightning_logs/version_0/hparams.yaml", "experiments/2026-01-01/config.yaml",
	}
	root, files := t.TempDir(), map[string]string{"winner.yaml": "program: train.py\nparameters:\n", "large.json": strings.Repeat(" ", largestOther+1)}
	for i := range dataAfter + 1 {
		others = append(others, fmt.Sprintf("annotations/%d/%d.json", i%10, i))
	}
	for _, name := range slices.Concat(want, others) {
		files[name] = name
	}
	files["submit.sh"] = "ablate run --join ablate_submit_" + strings.Repeat("a2", 45)
	write(t, root, files)
	if got := code(t, root, Source{}); !slices.Equal(got, want) {
		t.Errorf("got  %.1000s\nwant %v", fmt.Sprint(got), want)
	}
	inputs := Source{Scripts: []string{"train.py"}, Inputs: []string{"src", "conf/**/*.yaml", "model.pt"}}
	if got := fmt.Sprint(code(t, root, inputs)); got != "[conf/checkpoint/last.yaml model.pt src/models/model.py src/tokenizer.py train.py]" {
		t.Errorf("with inputs: %s", got)
	}
	if _, err := Take(&Source{Dir: root, Inputs: []string{"*.jl"}}); err == nil || !strings.Contains(err.Error(), "*.jl matches no file") {
		t.Errorf("got %v", err)
	}
}

func TestAProgramOutsideTheSweepsFolderIsStored(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{"sweeps/s.yaml": "", "study/train.py": "", "study/model.py": ""})
	for want, p := range map[string]Source{
		"[../study/model.py ../study/train.py]": {Scripts: []string{"../study/train.py"}, File: "s.yaml"},
		"[model.py train.py]":                   {Scripts: []string{"train.py"}, Workdir: "../study", File: "s.yaml"},
	} {
		if got := fmt.Sprint(code(t, filepath.Join(root, "sweeps"), p)); got != want {
			t.Errorf("got %s, not %s", got, want)
		}
	}
}

func TestContentsComeInBatchesAndAreAsTaken(t *testing.T) {
	root, files := t.TempDir(), map[string]string{"empty.py": ""}
	for i := range 10 {
		files[fmt.Sprintf("m%d.py", i)] = strings.Repeat(fmt.Sprint(i), 1<<20+i)
	}
	write(t, root, files)
	taken, err := Take(&Source{Dir: root})
	if err != nil {
		t.Fatal(err)
	}
	copied, _ := Parse(taken.Manifest())
	calls, dir := 0, t.TempDir()
	err = copied.Spool(t.Context(), func(_ context.Context, hashes []string) (map[string][]byte, error) {
		calls++
		return taken.Batch(hashes)
	}, dir)
	if left, _ := os.ReadDir(dir); err != nil || calls != 3 || len(left) > 0 {
		t.Fatalf("%d calls gave %v, and left %v", calls, err, left)
	}
	write(t, root, map[string]string{"m3.py": "edited"})
	for _, f := range copied.Files {
		if content, err := copied.Read(f.Hash); string(content) != files[f.Path] || copied.Size(f.Hash) != int64(len(content)) {
			t.Errorf("%s is %.9q: %v", f.Path, content, err)
		}
		if _, err := taken.Read(f.Hash); (err != nil) != (f.Path == "m3.py") {
			t.Errorf("%s in the project: %v", f.Path, err)
		}
	}
}

func TestChangesNameEveryEdit(t *testing.T) {
	random, root := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	before, _ := Take(&Source{Dir: root})
	for round := range 100 {
		name, want := fmt.Sprintf("p%d/m%d.py", random.IntN(2), random.IntN(3)), ""
		if !disk.Exists(filepath.Join(root, name)) {
			want = " (new)"
		} else if random.IntN(3) == 0 {
			want = " (gone)"
		}
		if write(t, root, map[string]string{name: fmt.Sprint(round), "notes.md": fmt.Sprint(round)}); want == " (gone)" {
			_ = os.Remove(filepath.Join(root, name))
		}
		now, err := Take(&Source{Dir: root})
		if got := now.Changes(before); err != nil || !slices.Equal(got, []string{name + want}) || now.Fingerprint() == before.Fingerprint() {
			t.Fatalf("after %s%s: %v, %v", name, want, got, err)
		}
		before = now
	}
}
