package activities

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ablate/activities/code"
	"ablate/activities/keeper"
	"ablate/activities/ledger"
	"ablate/internal/slots"
	"ablate/sweeps/command"
)

// userCommand runs a user's program in the sweep file's folder.
type userCommand struct {
	*ledger.Command
	dir     string
	watcher *code.Watcher
}

// unstartable is an error that every trial of the sweep would meet.
type unstartable struct{ error }

func acceptCommand(r *Runner, dir string, command *ledger.Command) (*userCommand, error) {
	c := &userCommand{command, dir, code.NewWatcher(dir, command)}
	if r.Local {
		return c, nil // what is missing here stops the sweep at its first trial, with the cause
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("the sweep file's folder is not here (--data-root says where a worker's copy is): %w", err)
	}
	_, _, err := c.resolve([]byte("{}"), "")
	return c, err
}

func (*userCommand) device(lease *slots.Lease) string {
	device := lease.Slots[0].Device
	for _, slot := range lease.Slots[1:] {
		device += "," + strings.TrimPrefix(slot.Device, "cuda:")
	}
	return device
}

func (c *userCommand) code() (digest, changes string, err error) {
	now, err := c.watcher.Take()
	if err == nil && now.Digest != c.Code.Digest {
		changes = code.Describe(c.Code, now)
	}
	return now.Digest, changes, err
}

func (*userCommand) run(a *attempt) ledger.End { return a.execute() }

func (c *userCommand) launch(a *attempt, variables map[string]string) (keeper.Program, error) {
	jsonFile, jsonErr := a.scratch.write("params.json", a.Params)
	config, configErr := wandbConfig(a.Params)
	configFile, writeErr := a.scratch.write("config.yaml", config)
	port, portErr := freePort()
	if err := errors.Join(jsonErr, configErr, writeErr, portErr); err != nil {
		return keeper.Program{}, err
	}
	var gpus []string
	for _, slot := range a.lease.Slots {
		gpus = append(gpus, slot.GPU)
	}
	variables["CUDA_VISIBLE_DEVICES"] = strings.Join(gpus, ",")
	variables["MASTER_PORT"] = strconv.Itoa(port)
	variables["WANDB_SWEEP_PARAM_PATH"] = configFile
	variables["PYTHONUNBUFFERED"] = "1"
	variables["PWD"] = c.dir
	for _, name := range []string{"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} {
		// A lower limit of the user's stands. A higher one, as a cluster sets for a whole job, is shared.
		if limit, err := strconv.Atoi(os.Getenv(name)); err != nil || limit > a.threads {
			variables[name] = strconv.Itoa(a.threads)
		}
	}
	path, argv, err := c.resolve(a.Params, jsonFile)
	if err != nil {
		return keeper.Program{}, unstartable{err}
	}
	return keeper.Program{Path: path, Args: argv, Dir: c.dir}, nil
}

// resolve expands the command, and checks that what it runs is there.
func (c *userCommand) resolve(params []byte, jsonFile string) (path string, argv []string, err error) {
	if argv, err = c.Argv(command.Trial{Params: params, JSONFile: jsonFile}, os.LookupEnv); err != nil {
		return "", nil, err
	} else if len(argv) == 0 {
		return "", nil, errors.New("the command is empty")
	}
	if len(argv) > 1 && argv[0] == "/usr/bin/env" && !strings.HasPrefix(argv[1], "-") && !strings.Contains(argv[1], "=") {
		argv = argv[1:] // env would only search PATH, and hide why that failed
	}
	if path, err = c.find(argv[0]); err != nil {
		return "", nil, err
	}
	if i := slices.Index(c.Template, "${program}"); i > 0 && c.Template[i-1] == "${interpreter}" {
		if _, err := os.Stat(c.inDir(c.Program.Program)); err != nil {
			return "", nil, fmt.Errorf("the program %s is not in %s", c.Program.Program, c.dir)
		}
	}
	return path, argv, nil
}

func (c *userCommand) inDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// find looks for a program as a shell in the working directory would.
func (c *userCommand) find(name string) (string, error) {
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(c.inDir(name))
		if errors.Is(err, os.ErrPermission) {
			return "", fmt.Errorf("the program %s is not executable: chmod +x it, or name its interpreter in the command", name)
		} else if err != nil {
			return "", fmt.Errorf("the program %s is not there: %w", name, errors.Unwrap(err))
		}
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	hint := ""
	if _, err := os.Stat(c.inDir(name)); err == nil {
		hint = "; for the file beside the sweep, write ./" + name
	} else if name == "python" {
		hint = "; activate its environment first, or name python3 in the sweep's command"
	}
	return "", fmt.Errorf("the program %s is not on PATH%s", name, hint)
}

// recentPorts are those last handed out, which their trials may not have bound yet.
var recentPorts struct {
	sync.Mutex
	ports [1024]int
	next  int
}

func freePort() (int, error) {
	recentPorts.Lock()
	defer recentPorts.Unlock()
	for tries := 0; ; tries++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, fmt.Errorf("finding a free port: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if err := listener.Close(); tries == 20 || !slices.Contains(recentPorts.ports[:], port) {
			recentPorts.ports[recentPorts.next] = port
			recentPorts.next = (recentPorts.next + 1) % len(recentPorts.ports)
			return port, err
		}
	}
}
