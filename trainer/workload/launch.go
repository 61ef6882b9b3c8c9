package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"ablate/activities/supervisor"
	"ablate/internal/disk"
	"ablate/sweeps"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

// The exit statuses of `ablate train`, beside 0 and 1.
const (
	statusBadInput  = 2 // as for every command
	StatusDiverged  = 3
	StatusGPUFull   = 4
	StatusGPUFailed = 5
	StatusSuspended = 143 // after a checkpoint, on SIGTERM
)

// Code implements sweeps.Launcher.
func (Trainer) Code(*sweeps.Sweep) *snapshot.Source { return nil }

// Version implements sweeps.Launcher.
func (Trainer) Version() string { return strconv.Itoa(params.Version) }

// Unkept implements sweeps.Launcher.
func (Trainer) Unkept(_, _ string) []kept.File { return nil }

// Settings implements sweeps.Launcher.
func (Trainer) Settings(s *sweeps.Sweep) any { return FactsOf(s) }

// executor runs `ablate train` on this host's copy of a sweep's data. The trainer keeps no files, so one workspace serves all attempts.
type executor struct {
	host            sweeps.Host
	manifest        []byte
	inits           map[string]string // this host's paths, by the coordinator's
	checkpointEvery time.Duration
}

// Prepare implements sweeps.Launcher.
func (Trainer) Prepare(ctx context.Context, spec sweeps.Spec, host sweeps.Host) (sweeps.Executor, error) {
	var settings Facts
	switch err := json.Unmarshal(spec.Settings, &settings); {
	case err != nil:
		return nil, err
	case settings.Version != params.Version:
		return nil, fmt.Errorf("the sweep needs trainer version %d, and this worker has %d; run the same ablate everywhere", settings.Version, params.Version)
	case spec.GPUs > 1:
		return nil, fmt.Errorf("the sweep asks for %d GPUs a trial, and the built-in trainer uses one", spec.GPUs)
	case spec.GPUs == 1 && !host.CheckedGPUs:
		return nil, errors.New("the sweep asks for a GPU, and none of this worker's passed the trainer's check")
	}
	manifest, err := dataset.Parse(spec.Data)
	if err != nil {
		return nil, err
	}
	if manifest, err = findData(ctx, manifest, host); err != nil {
		return nil, err
	}
	e := &executor{host: host, inits: map[string]string{}, checkpointEvery: spec.CheckpointEvery}
	for name, wanted := range settings.Inits {
		if e.inits[name], err = findInit(ctx, disk.From(spec.Dir, name), wanted, host); err != nil {
			return nil, fmt.Errorf("init %s: %w", name, err)
		}
	}
	e.manifest, err = json.Marshal(manifest)
	return e, err
}

func (e *executor) Traits() sweeps.Traits {
	return sweeps.Traits{
		CPUOnly: !e.host.CheckedGPUs, OwnSteps: true, Elastic: true, CheckGPU: checkGPU,
		Exits: map[int]sweeps.Exit{
			0: sweeps.ExitDone, statusBadInput: sweeps.ExitIncurable, StatusDiverged: sweeps.ExitIncurable,
			StatusGPUFull: sweeps.ExitGPUFull, StatusGPUFailed: sweeps.ExitGPUFailed, StatusSuspended: sweeps.ExitSuspended,
		},
	}
}

func (e *executor) Open(string, int) (sweeps.Workspace, error) { return e, nil }
func (*executor) Release()                                     {}
func (*executor) Repair(string) string                         { return "" }
func (*executor) Tainted() string                              { return "" }
func (*executor) Close(bool) error                             { return nil }

func (e *executor) Process(a sweeps.Attempt) (sweeps.Process, error) {
	self, selfErr := supervisor.Self()
	manifest, manifestErr := a.Write("data.json", e.manifest)
	local, paramsErr := e.withLocalInit(a.Params)
	a.Env["ABLATE_PARAMS"] = string(local)
	a.Env["ABLATE_DATA"] = manifest
	if a.Env["ABLATE_DEVICE"] = "cpu"; e.host.CheckedGPUs && a.Slots[0].GPU != "" {
		a.Env["ABLATE_DEVICE"], a.Env["CUDA_VISIBLE_DEVICES"] = "cuda:0", a.Slots[0].GPU
	}
	a.Env["ABLATE_CACHE_DIR"] = e.host.Cache
	a.Env["ABLATE_CHECKPOINT_EVERY"] = strconv.FormatFloat(e.checkpointEvery.Seconds(), 'f', -1, 64)
	return sweeps.Process{Path: self, Args: []string{"ablate", "train"}, Dir: a.Scratch}, errors.Join(selfErr, manifestErr, paramsErr)
}

func (e *executor) withLocalInit(parameters json.RawMessage) (json.RawMessage, error) {
	var values map[string]json.RawMessage
	var name string
	if json.Unmarshal(parameters, &values) != nil || json.Unmarshal(values["init"], &name) != nil || e.inits[name] == "" {
		return parameters, nil
	}
	values["init"], _ = json.Marshal(e.inits[name]) // a string always marshals
	return json.Marshal(values)
}
