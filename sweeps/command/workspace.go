package command

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ablate/sweeps"
	"ablate/sweeps/command/folder"
	"ablate/sweeps/snapshot"
)

// workspace runs an attempt in a folder that looks like the project.
type workspace struct {
	executor *executor
	folder   *folder.Folder
}

func (w workspace) Process(a sweeps.Attempt) (sweeps.Process, error) {
	jsonFile, jsonErr := a.Write("params.json", a.Params)
	config, configErr := wandbConfig(a.Params)
	configFile, writeErr := a.Write("config.yaml", config)
	port, portErr := freePort()
	if err := errors.Join(jsonErr, configErr, writeErr, portErr); err != nil {
		return sweeps.Process{}, err
	}
	var gpus []string
	for _, slot := range a.Slots {
		gpus = append(gpus, slot.GPU)
	}
	a.Env["CUDA_VISIBLE_DEVICES"] = strings.Join(gpus, ",")
	a.Env["MASTER_PORT"] = strconv.Itoa(port)
	a.Env["WANDB_SWEEP_PARAM_PATH"] = configFile
	a.Env["PYTHONUNBUFFERED"] = "1"
	w.folder.Variables(a.Env)
	for _, name := range []string{"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} {
		// A lower limit of the user's stands. A higher one, as a cluster sets for a whole job, is shared.
		if limit, err := strconv.Atoi(os.Getenv(name)); err != nil || limit > a.Threads {
			a.Env[name] = strconv.Itoa(a.Threads)
		}
	}
	process := sweeps.Process{Dir: w.folder.Workdir(), Secrets: map[string]string{}}
	argv, err := w.executor.resolve(Trial{ID: a.ID, Seed: a.Seed, Params: a.Params, JSONFile: jsonFile}, func(name string) (string, bool) {
		if value, ours := a.Env[name]; ours {
			return value, true
		}
		value, set := os.LookupEnv(name)
		process.Secrets[value] = "${envvar:" + name + "}"
		return value, set
	})
	if err != nil {
		return process, sweeps.UnstartableError{Cause: err}
	}
	for _, word := range argv {
		process.Args = append(process.Args, w.folder.Argument(word))
	}
	if process.Path = process.Args[0]; !strings.Contains(process.Path, "/") {
		process.Path, err = exec.LookPath(process.Path)
	}
	return process, err
}

func (w workspace) Repair(output string) string {
	if revealed, err := w.folder.Reveal(output); err == nil && revealed != nil {
		return "starting again with " + snapshot.Some(revealed) + " of the project"
	}
	if moved, _ := w.folder.SetAside(output); moved != nil { // else the program's own error stands
		return "starting again without " + snapshot.Some(moved) + ", which a kill may have cut short"
	}
	return ""
}

func (w workspace) Tainted() string {
	if changed := w.folder.Overwritten(); changed != nil {
		return snapshot.Some(changed) + " changed in the project while the trial ran, so it starts over without sharing that file"
	}
	return ""
}

func (w workspace) Close(done bool) error { return w.folder.Leave(done) }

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
