package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheWheelInstallsIntoAFreshEnvironment(t *testing.T) {
	t.Parallel()
	python, p := needVariable(t, "ABLATE_TEST_PYTHON"), newProject(t)
	release, environment := t.TempDir(), t.TempDir()
	for name, source := range map[string]string{"ablate": binary, "README.md": "../README.md", "LICENSE": "../LICENSE", "THIRD-PARTY-NOTICES": "../LICENSE"} {
		source, err := filepath.Abs(source)
		check(t, err)
		check(t, os.Symlink(source, filepath.Join(release, name)))
	}
	wheel, err := exec.Command("go", "run", "../deploy/wheel", release, "1.2.3", release).CombinedOutput()
	if err != nil {
		t.Fatalf("packing: %v\n%s", err, wheel)
	}
	p.write("train.py", `print('ablate: {"loss": 0.25}')`)
	o := p.startProgram("sh", "-ec", `"$1" -m venv "$2"; . "$2/bin/activate"; pip install -q --no-index "$3"; command -v ablate; ablate run --set 'lr=[1,2]' -- python train.py`,
		"-", python, environment, strings.TrimSpace(string(wheel))).wait()
	mustContain(t, o.stdout, environment+"/bin/ablate", "0.25")
}
