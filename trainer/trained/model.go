// Package trained finds trained models, in files or among a home's trials, and runs studies on them.
package trained

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/trainer"
	"ablate/trainer/device"
	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/weights"
)

// Finder says where to look for models, and how to take them.
type Finder struct {
	Home    home.Home
	Best    bool     // a trial's checkpoint of the lowest val/loss, not its newest
	Set     []string // key=value, replacing the model's parameters
	Notices io.Writer
}

func (f Finder) notify(notice string) { _, _ = fmt.Fprintln(f.Notices, notice) }

// Model is ready to run.
type Model struct {
	*model.Model
	Config params.Config
	device ops.Device
	trial  string // its id, if it is not from a file
}

// Close releases the model's device.
func (m *Model) Close() { _ = m.device.Close() }

// Open takes the path of a safetensors file, or a trial's id or a unique prefix of it.
func (f Finder) Open(ctx context.Context, name string) (*Model, error) {
	_, err := os.Stat(name)
	if err != nil && filepath.Ext(name) == "" && !strings.ContainsRune(name, filepath.Separator) {
		file, id, err := f.Weights(ctx, name)
		if err != nil {
			return nil, err
		}
		m, err := f.load(file, "trial "+id)
		if err == nil {
			m.trial = id
		}
		return m, err
	}
	if f.Best {
		return nil, usage.Errorf("--best chooses among a trial's checkpoints, and %s is a file", name)
	}
	file, err := weights.Read(name)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	return f.load(file, name)
}

func (f Finder) load(file weights.File, name string) (*Model, error) {
	config := params.Default()
	var err error
	if text, ok := file.Metadata[weights.ParamsKey]; ok {
		if config, err = params.Parse([]byte(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	} else if len(f.Set) == 0 {
		return nil, usage.Errorf("%s has no %q in its metadata, so say what model it is: --set image_size=256 --set embedding=stretch", name, weights.ParamsKey)
	}
	if config, err = params.Override(config, f.Set); err != nil {
		return nil, err
	}
	processor, err := device.Open("cpu", runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	m, err := model.New(config, processor)
	if err == nil {
		err = file.Load(m)
	}
	if err != nil {
		_ = processor.Close()
		return nil, usage.Errorf("%s does not fit its parameters: %w", name, err)
	}
	return &Model{Model: m, Config: config, device: processor}, nil
}

// Weights gives a trial's weights as export writes them, and its whole id.
func (f Finder) Weights(ctx context.Context, prefix string) (weights.File, string, error) {
	db, err := f.Home.ReadResults()
	if err != nil {
		return weights.File{}, "", err
	}
	defer func() { _ = db.Close() }()
	trial, err := db.FindTrial(ctx, prefix)
	if err != nil {
		return weights.File{}, "", err
	}
	file, err := f.weightsOf(ctx, db, trial)
	return file, trial.ID, err
}

func (f Finder) weightsOf(ctx context.Context, db *store.DB, trial store.Trial) (file weights.File, err error) {
	saved, err := db.Checkpoints(ctx, trial.Key)
	if err != nil {
		return file, err
	}
	if f.Best {
		saved = slices.DeleteFunc(saved, func(c store.Checkpoint) bool { return !c.Best })
	}
	if len(saved) == 0 {
		which := map[bool]string{true: "validated "}[f.Best]
		return file, usage.Errorf("trial %s has no %scheckpoint: it is %s, at step %d", trial.ID, which, trial.State, trial.Step)
	}
	if f.Best || trial.State == store.Done { // an older checkpoint would be another model than the table's
		saved = saved[:1]
	}
	objects, err := f.Home.OpenCheckpoints(ctx)
	if err != nil {
		return file, err
	}
	defer func() { _ = objects.Close() }()
	folder, err := os.MkdirTemp("", "ablate-model-")
	if err != nil {
		return file, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	for ; len(saved) > 0; saved = saved[1:] {
		if err = objects.Restore(ctx, saved[0].Key, folder); !errors.Is(err, checkpoints.ErrDamaged) {
			break
		}
	}
	if err != nil {
		return file, fmt.Errorf("trial %s: %w", trial.ID, err)
	}
	if file, err = trainer.ReadWeights(folder); errors.Is(err, fs.ErrNotExist) {
		return file, usage.Errorf("trial %s is of a command, not of the built-in trainer, so ablate cannot read its checkpoint", trial.ID)
	}
	if step := saved[0].Step; err == nil && (step != trial.Steps || trial.State != store.Done) {
		f.notify(fmt.Sprintf("trial %s (%s): using its weights at step %d of %d", trial.ID, trial.State, step, trial.Steps))
	}
	file.Metadata = map[string]string{weights.ParamsKey: string(trial.Params), "format": "pt"}
	return file, err
}
