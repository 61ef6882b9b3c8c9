package trainer

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ablate/activities/report"
	"ablate/internal/durable"
	"ablate/internal/usage"
	"ablate/trainer/dataset"
	"ablate/trainer/device"
	"ablate/trainer/params"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type point struct {
	step int64
	name string
}

// history stands for the worker and the database.
type history struct {
	t       *testing.T
	folder  string
	points  map[point]float64
	media   []point
	best    int64
	reports int
}

func newHistory(t *testing.T) *history {
	return &history{t: t, folder: t.TempDir(), points: map[point]float64{}}
}

// tiny has every kind of state: a window of losses, an adaptive curriculum, noise and a batch.
func tiny(changes map[string]any) params.Config {
	values := map[string]any{
		"image_size": 64, "width": 16, "embedding": "multichannel", "channel": "waveform", "noise_snr": 40, "batch": 2,
		"curriculum": "adaptive", "patience": 0.3, "epoch_steps": 10, "epochs": 2.3, "validate_every": 8, "validation_size": 3,
	}
	maps.Copy(values, changes)
	return must(params.Resolve(values))
}

// train runs one attempt. With stopEvery, it checkpoints at each chance, and is stopped at that many reports.
func (h *history) train(c params.Config, threads, stopEvery int) error {
	ctx, stop := context.WithCancel(h.t.Context())
	defer stop()
	job := Job{
		Config: c, Data: dataset.Synthetic(), Device: must(device.Open("cpu", threads)), Threads: threads,
		CheckpointDir: h.folder, CheckpointEvery: time.Hour, MediaDir: h.t.TempDir(),
	}
	defer func() { _ = job.Device.Close() }()
	if stopEvery > 0 {
		job.CheckpointEvery = 0
	}
	job.Report = func(r report.Report) error {
		for _, m := range r.Metrics {
			if _, again := h.points[point{r.Step, m.Name}]; again {
				h.t.Errorf("%s is reported twice at step %d", m.Name, r.Step)
			}
			h.points[point{r.Step, m.Name}] = m.Value
		}
		for _, name := range slices.Sorted(maps.Keys(r.Media)) {
			must(os.Stat(r.Media[name]))
			h.media = append(h.media, point{r.Step, name})
		}
		if r.Best {
			h.best = r.Step
		}
		if h.reports++; stopEvery > 0 && h.reports%stopEvery == 0 {
			stop()
		}
		return nil
	}
	return Train(ctx, job)
}

func straight(t *testing.T, c params.Config) *history {
	h := newHistory(t)
	if err := h.train(c, 1, 0); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *history) mustEqual(want *history) {
	h.t.Helper()
	if !maps.Equal(h.points, want.points) || !slices.Equal(h.media, want.media) || h.best != want.best {
		h.t.Errorf("got\n%v %v %d\nwant\n%v %v %d", h.points, h.media, h.best, want.points, want.media, want.best)
	}
	for _, name := range []string{weightsFile, momentsFile} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(h.folder, name))), must(os.ReadFile(filepath.Join(want.folder, name)))) {
			h.t.Errorf("%s differs", name)
		}
	}
}

func TestStopsAndShorterTrialsChangeNothing(t *testing.T) {
	c := tiny(nil)
	want := straight(t, c)
	if want.points[point{23, "train/wet_limit"}] == 0 {
		t.Fatal("the curriculum never rose, so its state is not tested")
	}

	t.Run("stopped, also within validations", func(t *testing.T) {
		h := newHistory(t)
		attempts := 1
		for ; errors.Is(h.train(c, 1+attempts%3, 3), context.Canceled); attempts++ {
		}
		if h.mustEqual(want); attempts < 8 {
			t.Errorf("only %d attempts", attempts)
		}
		if err := h.train(c, 1, 0); err != nil { // killed after its last checkpoint
			t.Fatal(err)
		}
		h.mustEqual(want)
	})

	t.Run("continued", func(t *testing.T) {
		h := newHistory(t)
		for _, epochs := range []float64{0.5, 1.3, 1.6, 2.3} {
			maps.DeleteFunc(h.points, func(p point, _ float64) bool { return !c.Reports(int(p.step), p.name) })
			h.media = slices.DeleteFunc(h.media, func(p point) bool { return !c.Validates(int(p.step)) })
			if err := h.train(tiny(map[string]any{"epochs": epochs}), 2, 0); err != nil {
				t.Fatal(err)
			}
		}
		h.mustEqual(want)
	})

	t.Run("continued from within a last validation", func(t *testing.T) {
		h := newHistory(t)
		short := tiny(map[string]any{"epochs": 0.1})
		if err := h.train(short, 1, 1); !errors.Is(err, context.Canceled) || len(h.points) > 0 {
			t.Fatalf("it was not stopped in its validation: %v, %v", err, h.points)
		}
		if err := h.train(c, 1, 0); err != nil {
			t.Fatal(err)
		}
		h.mustEqual(want)
	})

	t.Run("what is reported", func(t *testing.T) {
		var names []string
		for p := range want.points {
			if p.step == 23 {
				names = append(names, p.name)
			}
		}
		const all = "reverb/chroma reverb/loss reverb/psnr reverb/snr reverb/ssim reverb/waveform_loss " +
			"train/image_loss train/loss train/spectrogram_loss train/waveform_loss train/wet_limit " +
			"val/chroma val/loss val/psnr val/snr val/ssim val/waveform_loss wav/psnr wav/ssim"
		if slices.Sort(names); strings.Join(names, " ") != all {
			t.Errorf("the last step has %v", names)
		}
		media := []point{{8, "cover"}, {8, "revealed"}, {8, "secret"}, {8, "stego"}, {16, "revealed"}, {16, "stego"}, {23, "revealed"}, {23, "stego"}}
		if !slices.Equal(want.media, media) {
			t.Errorf("media: %v", want.media)
		}
		at := func(name string) float64 { return want.points[point{20, "train/" + name}] }
		if sum := 0.75*at("image_loss") + 0.25*at("spectrogram_loss") + at("waveform_loss"); math.Abs(sum/at("loss")-1) > 1e-5 {
			t.Errorf("the terms add up to %g, and the loss is %g", sum, at("loss"))
		}
	})
}

func TestDivergenceNamesItsStep(t *testing.T) {
	for every, cause := range map[int]string{1000: "diverged at step 2: the loss is", 1: "diverged at step 1: in validation"} {
		err := newHistory(t).train(tiny(map[string]any{"lr": 1e30, "validate_every": every}), 1, 0)
		if !errors.As(err, new(*DivergedError)) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestInitGivesTheStartingWeights(t *testing.T) {
	short := map[string]any{"epochs": 0.1, "validation_size": 1, "curriculum": "none"}
	first := straight(t, tiny(short))
	short["init"], short["lr"], short["seed"] = filepath.Join(first.folder, weightsFile), 1e-30, 2
	if second := straight(t, tiny(short)); second.points[point{1, "val/loss"}] != first.points[point{1, "val/loss"}] {
		t.Error("a step of no size from init does not give init's loss")
	}
	short["width"] = 32
	if err := newHistory(t).train(tiny(short), 1, 0); !usage.Is(err) || !strings.Contains(err.Error(), "has shape") {
		t.Errorf("with another width: %v", err)
	}
}

func TestNewerCheckpointIsRefused(t *testing.T) {
	c := tiny(map[string]any{"epochs": 0.1, "validation_size": 1, "curriculum": "none"})
	h := straight(t, c)
	file := must(ReadWeights(h.folder))
	file.Metadata[formatKey] = "2"
	must(0, durable.Write(filepath.Join(h.folder, weightsFile), file.Write))
	if err := h.train(c, 1, 0); !usage.Is(err) || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}
