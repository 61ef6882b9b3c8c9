package trainer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"ablate/internal/usage"
	"ablate/trainer/curriculum"
	"ablate/trainer/evaluation"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/weights"
)

// A checkpoint is a folder of two safetensors files. The metadata of each has the format's
// version and the loop's state. The worker makes it durable, and checks it when it is read.
const (
	checkpointFormat = 1

	weightsFile = "weights.safetensors"
	momentsFile = "adam.safetensors"

	formatKey  = "ablate_checkpoint"
	trainerKey = "trainer_version"
	stateKey   = "state"
)

func (t *trial) save() error {
	if t.CheckpointDir == "" {
		return nil
	}
	state, err := json.Marshal(t.state)
	if err != nil {
		return err
	}
	metadata := map[string]string{formatKey: strconv.Itoa(checkpointFormat), trainerKey: strconv.Itoa(params.Version), stateKey: string(state)}
	write := func(name string, content weights.File) error {
		file, err := os.Create(filepath.Join(t.CheckpointDir, name))
		if err != nil {
			return err
		}
		return errors.Join(content.Write(file), file.Close())
	}
	values, moments := t.model.Weights(), t.model.Moments()
	if err := t.Device.Err(); err != nil {
		return err
	}
	if err := write(weightsFile, weights.File{Tensors: values, Metadata: metadata}); err != nil {
		return err
	}
	return write(momentsFile, weights.File{Tensors: moments, Metadata: metadata})
}

// restore resumes from the checkpoint folder or, if that is empty, starts the trial.
func (t *trial) restore() error {
	if t.CheckpointDir == "" {
		return t.begin()
	}
	saved, err := ReadWeights(t.CheckpointDir)
	if errors.Is(err, fs.ErrNotExist) {
		return t.begin()
	}
	if err != nil {
		return err
	}
	if version := saved.Metadata[trainerKey]; version != strconv.Itoa(params.Version) {
		return usage.Errorf("the checkpoint is from trainer version %s, and this is version %d", version, params.Version)
	}
	moments, err := weights.Read(filepath.Join(t.CheckpointDir, momentsFile))
	if err == nil && moments.Metadata[stateKey] != saved.Metadata[stateKey] {
		err = errors.New("its two files are from different steps")
	}
	if err == nil {
		err = errors.Join(json.Unmarshal([]byte(saved.Metadata[stateKey]), &t.state),
			t.model.SetWeights(saved.Tensors), t.model.SetMoments(moments.Tensors))
	}
	if err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	if t.Step > t.Config.Steps() {
		return usage.Errorf("the checkpoint is at step %d, past this trial's %d", t.Step, t.Config.Steps())
	}
	return nil
}

func (t *trial) begin() error {
	if t.Config.Init == "" {
		t.model.Initialise(t.Config.Seed)
		return nil
	}
	file, err := weights.Read(t.Config.Init)
	if err != nil {
		return usage.Errorf("init: %w", err)
	}
	if err := file.Load(t.model); err != nil {
		return usage.Errorf("init does not fit this trial's model: %w", err)
	}
	return nil
}

// ReadWeights reads the model's weights from a checkpoint folder.
func ReadWeights(checkpointDir string) (weights.File, error) {
	file, err := weights.Read(filepath.Join(checkpointDir, weightsFile))
	if err != nil {
		return file, err
	}
	if format, _ := strconv.Atoi(file.Metadata[formatKey]); format != checkpointFormat {
		return file, usage.Errorf("the checkpoint has format %d, and this ablate reads format %d: upgrade it", format, checkpointFormat)
	}
	return file, nil
}

// state is all that the loop carries from step to step, beside the weights and Adam's moments.
// Its numbers are finite, and JSON gives those back to the bit.
type state struct {
	Step       int               `json:"step"` // steps taken
	Window     window            `json:"window"`
	Curriculum curriculum.State  `json:"curriculum"`
	BestLoss   *float64          `json:"best_loss,omitempty"`  // the lowest val/loss
	Validating *evaluation.Tally `json:"validating,omitempty"` // set until Step's validation is over
}

// window sums the losses of the steps since train/ metrics were last due.
type window struct {
	Steps       int     `json:"steps"`
	Total       float64 `json:"loss"`
	Image       float64 `json:"image_loss"`
	Spectrogram float64 `json:"spectrogram_loss"`
	Waveform    float64 `json:"waveform_loss"`
	WetLimit    float64 `json:"wet_limit"` // the last step's
}

func (w *window) add(l model.Losses, wetLimit float64) {
	*w = window{w.Steps + 1, w.Total + l.Total, w.Image + l.Image, w.Spectrogram + l.Spectrogram, w.Waveform + l.Waveform, wetLimit}
}

func (w window) metrics() map[string]float64 {
	n := float64(w.Steps)
	return map[string]float64{
		"train/loss":             w.Total / n,
		"train/image_loss":       w.Image / n,
		"train/spectrogram_loss": w.Spectrogram / n,
		"train/waveform_loss":    w.Waveform / n,
		"train/wet_limit":        w.WetLimit,
	}
}
