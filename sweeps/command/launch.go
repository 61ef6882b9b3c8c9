package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
	"ablate/sweeps"
	"ablate/sweeps/command/folder"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// Code implements sweeps.Launcher.
func (Workload) Code(s *sweeps.Sweep) *snapshot.Source { return ProgramOf(s).source(s.Dir) }

func (p *Program) source(dir string) *snapshot.Source {
	source := &snapshot.Source{Dir: dir, File: p.File, Workdir: p.Workdir, Inputs: p.Inputs, Command: fmt.Sprintf("%q %q", p.Template, p.Program)}
	if workdir := filepath.Clean(p.Workdir); workdir != "." {
		source.Command += workdir
	}
	for _, command := range p.Setup {
		source.Command += "\n" + command
	}
	// An argument that is neither source code nor in the program's place may be an output.
	for i, word := range append([]string{p.Program}, p.Template...) {
		first := i == 1 || i == 2 && p.Template[0] == "${env}"
		if i == 0 || snapshot.IsSource(word) || first && !filepath.IsAbs(word) && strings.Contains(word, "/") {
			source.Scripts = append(source.Scripts, word)
		}
	}
	return source
}

// Version implements sweeps.Launcher.
func (Workload) Version() string { return "" }

// Unkept implements sweeps.Launcher.
func (Workload) Unkept(base, name string) []kept.File { return folder.Unkept(base, name) }

// Settings are what a worker is told of a command.
type Settings struct {
	Program
	Text string // the sweep file and its --set values
}

// Settings implements sweeps.Launcher.
func (Workload) Settings(s *sweeps.Sweep) any {
	return Settings{*ProgramOf(s), s.Source.Text + "\n" + strings.Join(s.Set, "\n")}
}

// executor runs a program from its sweep's snapshot.
type executor struct {
	Program
	project *folder.Project
}

// Prepare implements sweeps.Launcher.
func (Workload) Prepare(ctx context.Context, spec sweeps.Spec, host sweeps.Host) (sweeps.Executor, error) {
	var settings Settings
	code, err := snapshot.Parse(spec.Code)
	if err = cmp.Or(err, json.Unmarshal(spec.Settings, &settings)); err != nil {
		return nil, err
	}
	if err := fetchCode(ctx, code, host); err != nil {
		return nil, fmt.Errorf("fetching the code: %w", err)
	}
	root := host.Locate(spec.Root)
	_, absent := os.Stat(root)
	if absent != nil {
		if root, err = settings.standIn(code, spec.Root, host.Base); err != nil {
			return nil, err
		}
	}
	project, err := folder.Open(folder.Options{Snapshot: code, Root: root, Shared: settings.Shared, Settings: settings.Text, Base: host.Base, Notify: host.Notify})
	if err != nil {
		return nil, err
	}
	e := &executor{settings.Program, project}
	if e.Setup != nil {
		if err := e.runSetup(ctx, host); err != nil {
			return nil, err
		}
	} else if absent != nil || !host.Local && host.DataRoot == "" { // its path may be there, as a mount point is
		if missing := slices.DeleteFunc(project.NeededData(), func(path string) bool { return disk.Exists(filepath.Join(root, path)) }); len(missing) > 0 {
			return nil, fmt.Errorf("the project, with its data in %s, is not at %s here; --data-root says where a worker has it", snapshot.Some(missing), spec.Root)
		}
	}
	if host.Local {
		return e, nil // what is missing here stops the sweep at its first trial, with the cause
	}
	_, err = e.resolve(Trial{Params: []byte("{}")}, func(name string) (string, bool) {
		value, set := os.LookupEnv(name)
		return value, set || strings.HasPrefix(name, "ABLATE_") || name == "MASTER_PORT" || name == "CUDA_VISIBLE_DEVICES"
	})
	if err != nil {
		project.Close()
	}
	return e, err
}

func (e *executor) Traits() sweeps.Traits { return sweeps.Traits{Patterns: e.Patterns} }
func (e *executor) Release()              { e.project.Close() }

func (e *executor) Open(name string, attempt int) (sweeps.Workspace, error) {
	f, err := e.project.Enter(name, attempt)
	return workspace{e, f}, err
}

// resolve expands the command, and checks that what it runs is there.
func (e *executor) resolve(trial Trial, lookupEnv func(string) (string, bool)) (argv []string, err error) {
	if argv, err = e.Argv(trial, lookupEnv); err != nil {
		return nil, err
	} else if argv = WithoutEnv(argv); len(argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if i := slices.Index(e.Template, "${program}"); i > 0 && e.Template[i-1] == "${interpreter}" {
		if path, stored, _ := e.project.Find(e.Program.Program); !stored && !disk.Exists(path) {
			return nil, fmt.Errorf("the program %s is not in %s", e.Program.Program, strings.TrimSuffix(path, "/"+filepath.Clean(e.Program.Program)))
		}
	}
	return argv, e.check(argv[0])
}

// check looks for a program as a shell in the working folder would.
func (e *executor) check(name string) error {
	path, stored, executable := e.project.Find(name)
	if strings.Contains(name, "/") {
		_, err := exec.LookPath(path)
		switch {
		case stored && executable, !stored && err == nil:
			return nil
		case stored, errors.Is(err, os.ErrPermission):
			return fmt.Errorf("the program %s is not executable: chmod +x it, or name its interpreter in the command", name)
		}
		return fmt.Errorf("the program %s is not there: %w", name, errors.Unwrap(err))
	}
	if _, err := exec.LookPath(name); err == nil {
		return nil
	}
	hint := ""
	if stored || disk.Exists(path) {
		hint = "; for the file beside the sweep, write ./" + name
	} else if name == "python" {
		hint = "; activate its environment first, or name python3 in the sweep's command"
	}
	return fmt.Errorf("the program %s is not on PATH%s", name, hint)
}
