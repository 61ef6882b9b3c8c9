package activities

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ablate/activities/supervisor"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

// Version is the numerical version of this binary's trainer, as the scheduler spells it.
func Version() string { return strconv.Itoa(params.Version) }

// The exit statuses of `ablate train`, beside 0 and 1.
const (
	statusBadInput   = 2
	statusDiverged   = 3
	statusGPUFull    = 4
	statusGPUFailed  = 5
	statusTerminated = 143
)

// trainer runs `ablate train` on this host's copy of a sweep's data.
type trainer struct {
	onGPU    bool
	manifest []byte
	inits    map[string]string // this host's paths, by the coordinator's
}

func acceptTrainer(ctx context.Context, r *Runner, definition protocol.Definition) (*trainer, error) {
	if wanted := definition.Trainer.Version; wanted != Version() {
		return nil, fmt.Errorf("the sweep needs trainer version %s, and this worker has %s; run the same ablate everywhere", wanted, Version())
	}
	if definition.GPUs > 1 {
		return nil, fmt.Errorf("the sweep asks for %d GPUs a trial, and the built-in trainer uses one", definition.GPUs)
	} else if definition.GPUs == 1 && !r.TrainsOnGPUs {
		return nil, errors.New("the sweep asks for a GPU, and none of this worker's passed the trainer's check")
	}
	manifest, err := dataset.Parse(definition.Trainer.Manifest)
	if err != nil {
		return nil, err
	}
	if manifest, err = (dataset.Scanner{Cache: r.Cache, Notify: r.Notify}).Locate(ctx, manifest, r.DataRoot); err != nil {
		return nil, fmt.Errorf("its data differs from the sweep's (--data-root says where a worker's copy is): %w", err)
	}
	t := &trainer{onGPU: r.TrainsOnGPUs, inits: map[string]string{}}
	for name, hash := range definition.Trainer.Inits {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(definition.Dir, name)
		}
		path = r.locate(path)
		weights, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("init %s: %w", name, err)
		}
		if sum := sha256.Sum256(weights); hex.EncodeToString(sum[:]) != hash {
			return nil, fmt.Errorf("init %s: %s differs from the sweep's file", name, path)
		}
		t.inits[name] = path
	}
	t.manifest, err = json.Marshal(manifest)
	return t, err
}

// locate finds this host's copy of a path of the coordinator's: the longest tail of it that exists under
// the data root, else the root itself.
func (r *Runner) locate(path string) string {
	if r.DataRoot == "" {
		return path
	}
	for tail := path; tail != ""; _, tail, _ = strings.Cut(tail, "/") {
		if _, err := os.Stat(filepath.Join(r.DataRoot, tail)); err == nil {
			return filepath.Join(r.DataRoot, tail)
		}
	}
	return r.DataRoot
}

func (t *trainer) device(reservation *slots.Reservation) string {
	if t.onGPU {
		return reservation.Slots[0].Device
	}
	return "cpu"
}

func (*trainer) run(a *attempt) protocol.End { return a.sweep.execute(a) }

func (t *trainer) launch(a *attempt, variables map[string]string) (supervisor.Program, error) {
	self, selfErr := supervisor.Self()
	manifest, manifestErr := a.scratch.write("data.json", t.manifest)
	local, paramsErr := t.withLocalInit(a.Params)
	variables["ABLATE_PARAMS"] = string(local)
	variables["ABLATE_DATA"] = manifest
	if variables["ABLATE_DEVICE"] = "cpu"; t.onGPU {
		variables["ABLATE_DEVICE"], variables["CUDA_VISIBLE_DEVICES"] = "cuda:0", a.reservation.Slots[0].GPU
	}
	variables["ABLATE_CACHE_DIR"] = a.sweep.runner.Cache
	variables["ABLATE_CHECKPOINT_EVERY"] = strconv.FormatFloat(a.sweep.definition.Trainer.CheckpointEvery.Seconds(), 'f', -1, 64)
	return supervisor.Program{Path: self, Args: []string{"ablate", "train"}, Dir: string(a.scratch)}, errors.Join(selfErr, manifestErr, paramsErr)
}

func (t *trainer) withLocalInit(parameters json.RawMessage) (json.RawMessage, error) {
	var values map[string]json.RawMessage
	var name string
	if json.Unmarshal(parameters, &values) != nil || json.Unmarshal(values["init"], &name) != nil || t.inits[name] == "" {
		return parameters, nil
	}
	values["init"], _ = json.Marshal(t.inits[name]) // a string always marshals
	return json.Marshal(values)
}
