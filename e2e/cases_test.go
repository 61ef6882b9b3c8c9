package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// copyProject is a new project with a copy of a folder of the repository.
func copyProject(t *testing.T, folder string) *project {
	t.Helper()
	p := newProject(t)
	check(t, os.CopyFS(p.dir, os.DirFS(folder)))
	return p
}

// prependPath makes the project's commands look for programs in a folder first.
func (p *project) prependPath(folder string) {
	p.env = append(p.env, "PATH="+folder+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// pythonCase is a project with a copy of one of testdata/cases, whose `python` may be python3.
func pythonCase(t *testing.T, name string) *project {
	t.Helper()
	p := copyProject(t, filepath.Join("testdata/cases", name))
	if _, err := exec.LookPath("python"); err != nil {
		bin := t.TempDir()
		check(t, os.Symlink(needProgram(t, "python3"), filepath.Join(bin, "python")))
		p.prependPath(bin)
	}
	return p
}

// pythonExample is a project with a copy of one of the examples, whose `python` has the module.
func pythonExample(t *testing.T, name, module string) *project {
	t.Helper()
	python := needVariable(t, "ABLATE_TEST_PYTHON")
	if exec.Command(python, "-c", "import importlib.util as u; assert u.find_spec('"+module+"')").Run() != nil {
		t.Skipf("%s has no %s", python, module)
	}
	p := copyProject(t, filepath.Join("../examples", name))
	p.prependPath(filepath.Dir(python))
	p.env = append(p.env, "PYTHONUNBUFFERED=")
	return p
}
