package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// git runs git in the project, as a user with no settings.
func (p *project) git(args ...string) string {
	p.t.Helper()
	settings := []string{"-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"}
	output, err := p.command(needProgram(p.t, "git"), append(settings, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *project) commit() {
	p.git("init", "-q")
	p.git("add", "-A")
	p.git("commit", "-qm", "Work")
}

// wantValues compares a metric of each trial, in order.
func (p *project) wantValues(sweep, metric, want string) {
	p.t.Helper()
	var values []string
	for _, trial := range p.trials(sweep) {
		values = append(values, fmt.Sprint(trial.Metrics[metric]))
	}
	if got := strings.Join(values, " "); got != want {
		p.t.Errorf("%s is %s, not %s", metric, got, want)
	}
}

func TestEditingTheCodeChangesNoResult(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "edited-code")
	p.commit()
	run := p.start("run", "sweep.yaml", "--slots", "1")
	p.awaitStates("sweep", "running queued")
	p.git("checkout", "-qb", "other")
	p.write("model.py", "SCORE = 100")
	p.write("model/__init__.py", "SCORE = 1000")
	p.commit()
	p.awaitStates("sweep", "done running")
	run.kill()
	mustContain(t, p.start("run", "sweep.yaml").mustExit(0).stderr, "uses its stored code", "model.py")
	p.wantValues("sweep", "score", "1 1")
}

func TestNewTrialsUnderChangedCodeNeedAChoice(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\n. lib/model.sh\necho $loss >seen.txt\necho \"ablate: {\\\"loss\\\": $loss}\"")
	p.write("lib/model.sh", "loss=1\n")
	p.write("s.yaml", scriptSweep+"parameters: {x: [1, 2]}")
	p.commit()
	p.run("run", "s.yaml")
	first := p.trials("s")[0].ID
	mustContain(t, p.try("logs", first).stderr, "commit "+p.git("rev-parse", "HEAD")+"\n", "$ ./trial.sh x=1\n")

	p.write("notes.md", "new")
	p.write("analysis.ipynb", "{}")
	p.write("results.json", p.run("table", "s", "--format", "json"))
	p.write("outputs/2026-01-01/.hydra/config.yaml", "x: 1")
	p.write("other.yaml", scriptSweep+"parameters: {x: 9}")
	p.run("run", "s.yaml", "--set", "x=[1,2,3]")

	p.write("lib/model.sh", "loss=2\n")
	for _, args := range [][]string{{"run", "s.yaml", "--set", "x=[1,2,3,4]"}, {"retry", first, "--fresh"}} {
		mustContain(t, p.start(args...).mustExit(2).stderr, "has changed: lib/model.sh\n", "--keep", "--rerun")
	}
	p.wantValues("s", "loss", "1 1 1")
	p.run("run", "s.yaml", "--set", "x=[1,2,3,4]", "--keep")
	p.wantValues("s", "loss", "1 1 1 2")
	p.run("retry", first, "--fresh")
	p.run("run", "s")
	p.wantValues("s", "loss", "2 1 1 2")
	mustContain(t, p.try("logs", first).stderr, ", with changes")

	p.write("lib/model.sh", "loss=3\n")
	p.run("run", "s", "--rerun")
	p.wantValues("s", "loss", "3 3 3 3")
	if old := p.count(`SELECT total(value) FROM replaced_trials JOIN summaries USING (trial)`); old != 1+2+1+1+2 {
		t.Errorf("the old results add up to %d", old)
	}
	p.run("rm", "s")
	if left, _ := filepath.Glob(filepath.Join(p.home, "trials/*")); len(left) > 0 || p.count(`SELECT count(*) FROM contents`) > 0 {
		t.Errorf("rm left code, or %v", left)
	}
}

func TestAFixedProgramIsTriedAgainUnasked(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\nmkdir out && exit 3")
	p.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: [1, 2]}")
	p.start("run", "s.yaml").mustExit(1)
	p.write("trial.sh", "#!/bin/sh\nmkdir out && echo 'ablate: {\"loss\": 1}'")
	p.run("run", "s.yaml")
	p.wantValues("s", "loss", "1 1")
}

func TestSecretsAreReadAndNeverStored(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	secrets := []string{".env", "conf/secrets.yaml", "conf/local.yaml", "keys/deploy.json", "credentials.py"}
	for _, name := range secrets {
		p.write(name, "-----BEGIN PRIVATE KEY----- hunter2hunter2\n")
	}
	p.write("conf/local.yaml", "hunter2hunter2\n")
	p.write(".gitignore", "local.yaml\n")
	p.write("trial.sh", "#!/bin/sh\necho \"$@\"\necho \"ablate: {\\\"found\\\": $(cat "+strings.Join(secrets, " ")+" | grep -c hunter), \\\"seed\\\": $2}\"")
	p.write("s.yaml", "command: [./trial.sh, '--key=${envvar:KEY}', '${envvar:ABLATE_SEED}']\nparameters: {x: 1}\nseeds: [7]")
	p.commit()
	p.env = append(p.env, "KEY=hunter2hunter2")
	p.run("run", "s.yaml")
	p.wantValues("s", "found", "5")
	p.wantValues("s", "seed", "7")
	mustContain(t, p.try("logs", p.trials("s")[0].ID).stderr, "'--key=${envvar:KEY}'")
	check(t, filepath.WalkDir(p.home, func(path string, _ os.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "hunter2") {
			t.Errorf("%s has a secret", path)
		}
		return err
	}))
}

func TestSubmodulesAndInstalledPackagesComeFromTheSnapshot(t *testing.T) {
	t.Parallel()
	library := newProject(t)
	library.write("layer.py", "VALUE = 1")
	library.commit()
	p := pythonCase(t, "same-file")
	p.write("src/package/__init__.py", "VALUE = 10")
	p.write("tools/mapped/__init__.py", "VALUE = 100")
	p.write("train.py", fmt.Sprintf(`import os, sys
sys.path.append(%q)
import package, layer, mapped, sitecustomize
print('ablate: {"sum": %%d}' %% (package.VALUE + layer.VALUE + mapped.VALUE + sitecustomize.VALUE))`, filepath.Join(p.dir, "library")))
	p.commit()
	p.git("submodule", "add", "-q", library.dir, "library")
	// As `pip install -e` leaves them: a path, and a table of modules.
	user := t.TempDir()
	p.env = append(p.env, "PYTHONUSERBASE="+user)
	site, err := p.command("/usr/bin/env", "python", "-c", "import site; assert site.ENABLE_USER_SITE; print(site.getusersitepackages(), end='')").Output()
	if err != nil {
		t.Skip("this Python reads no user's packages")
	}
	packages, _ := filepath.Rel(p.dir, string(site))
	p.write(packages+"/project.pth", filepath.Join(p.dir, "src")+"\nimport __editable___finder\n")
	p.write(packages+"/__editable___finder.py", fmt.Sprintf(`import sys, importlib.util
MAPPING = {"mapped": %q}
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)`, filepath.Join(p.dir, "tools/mapped")))
	p.write(packages+"/own/sitecustomize.py", "VALUE = 1000")
	p.env = append(p.env, "PYTHONPATH="+string(site)+"/own")

	p.run("run", "sweep.yaml", "--detach")
	for _, name := range []string{"src/package/__init__.py", "library/layer.py"} {
		p.write(name, "VALUE = 0")
	}
	check(t, os.RemoveAll(filepath.Join(p.dir, "tools")))
	p.run("run", "sweep")
	p.wantValues("sweep", "sum", "1111 1111")
}
