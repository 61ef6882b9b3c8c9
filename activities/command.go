package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ablate/activities/supervisor"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps/command"
	"ablate/sweeps/command/folder"
	"ablate/sweeps/snapshot"
)

// userCommand runs a user's program from the sweep's snapshot.
type userCommand struct {
	command.Program
	project *folder.Project
	inHome  bool     // trials' files stay in the coordinator's home, and need no copying
	folders sync.Map // of the running attempts
}

// unstartable is an error that every trial of the sweep would meet.
type unstartable struct{ error }

func acceptCommand(ctx context.Context, r *Runner, definition protocol.Definition) (*userCommand, error) {
	given := definition.Command
	code, err := snapshot.Parse(given.Manifest)
	if err != nil {
		return nil, err
	}
	code.Contents = given.Contents
	c := &userCommand{Program: given.Program, inHome: r.Local || r.SeesHome != nil && r.SeesHome(definition.Home, definition.Mark)}
	options := folder.Options{
		Snapshot: code, Root: r.locate(given.Root), Shared: c.Shared, Settings: given.Settings, Base: definition.Home, Notify: r.Notify,
	}
	if !c.inHome {
		options.Base = r.Cache
	}
	if _, err := os.Stat(options.Root); err != nil && !r.Local {
		return nil, fmt.Errorf("the project's folder, with its data, is not here (--data-root says where a worker has it): %w", err)
	}
	if c.project, err = folder.Open(options); err != nil {
		return nil, err
	}
	r.closeAfter(ctx, c.project.Close)
	if r.Local {
		return c, nil // what is missing here stops the sweep at its first trial, with the cause
	}
	_, err = c.resolve(command.Trial{Params: []byte("{}")}, func(name string) (string, bool) {
		value, set := os.LookupEnv(name)
		return value, set || strings.HasPrefix(name, "ABLATE_") || name == "MASTER_PORT" || name == "CUDA_VISIBLE_DEVICES"
	})
	return c, err
}

func (*userCommand) device(reservation *slots.Reservation) string {
	device := reservation.Slots[0].Device
	for _, slot := range reservation.Slots[1:] {
		device += "," + strings.TrimPrefix(slot.Device, "cuda:")
	}
	return device
}

func (c *userCommand) launch(a *attempt, variables map[string]string) (supervisor.Program, error) {
	jsonFile, jsonErr := a.scratch.write("params.json", a.Params)
	config, configErr := wandbConfig(a.Params)
	configFile, writeErr := a.scratch.write("config.yaml", config)
	port, portErr := freePort()
	if err := errors.Join(jsonErr, configErr, writeErr, portErr); err != nil {
		return supervisor.Program{}, err
	}
	var gpus []string
	for _, slot := range a.reservation.Slots {
		gpus = append(gpus, slot.GPU)
	}
	variables["CUDA_VISIBLE_DEVICES"] = strings.Join(gpus, ",")
	variables["MASTER_PORT"] = strconv.Itoa(port)
	variables["WANDB_SWEEP_PARAM_PATH"] = configFile
	variables["PYTHONUNBUFFERED"] = "1"
	f := c.folderOf(a)
	f.Variables(variables)
	for _, name := range []string{"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} {
		// A lower limit of the user's stands. A higher one, as a cluster sets for a whole job, is shared.
		if limit, err := strconv.Atoi(os.Getenv(name)); err != nil || limit > a.threads {
			variables[name] = strconv.Itoa(a.threads)
		}
	}
	a.secrets = map[string]string{}
	argv, err := c.resolve(command.Trial{ID: a.Trial, Seed: a.Seed, Params: a.Params, JSONFile: jsonFile}, func(name string) (string, bool) {
		if value, ours := variables[name]; ours {
			return value, true
		}
		value, set := os.LookupEnv(name)
		a.secrets[value] = "${envvar:" + name + "}"
		return value, set
	})
	if err != nil {
		return supervisor.Program{}, unstartable{err}
	}
	for i, word := range argv {
		argv[i] = f.Argument(word)
	}
	path := argv[0]
	if !strings.Contains(path, "/") {
		path, err = exec.LookPath(path)
	}
	return supervisor.Program{Path: path, Args: argv, Dir: a.dir}, err
}

// resolve expands the command, and checks that what it runs is there.
func (c *userCommand) resolve(trial command.Trial, lookupEnv func(string) (string, bool)) (argv []string, err error) {
	if argv, err = c.Argv(trial, lookupEnv); err != nil {
		return nil, err
	} else if argv = command.WithoutEnv(argv); len(argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if i := slices.Index(c.Template, "${program}"); i > 0 && c.Template[i-1] == "${interpreter}" {
		if path, stored, _ := c.project.Find(c.Program.Program); !stored && !exists(path) {
			return nil, fmt.Errorf("the program %s is not in %s", c.Program.Program, strings.TrimSuffix(path, "/"+filepath.Clean(c.Program.Program)))
		}
	}
	return argv, c.check(argv[0])
}

// check looks for a program as a shell in the working folder would.
func (c *userCommand) check(name string) error {
	path, stored, executable := c.project.Find(name)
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
	if stored || exists(path) {
		hint = "; for the file beside the sweep, write ./" + name
	} else if name == "python" {
		hint = "; activate its environment first, or name python3 in the sweep's command"
	}
	return fmt.Errorf("the program %s is not on PATH%s", name, hint)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
