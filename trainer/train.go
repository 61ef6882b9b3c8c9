// Package trainer trains PixInWav: the loop of steps, its validation and its checkpoints.
// A run that is stopped and resumed gives the same weights and metrics as one that was never stopped.
package trainer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"ablate/activities/report"
	"ablate/internal/usage"
	"ablate/trainer/dataset"
	"ablate/trainer/evaluation"
	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// Job is one trial.
type Job struct {
	Config  params.Config
	Data    *dataset.Manifest // valid on this host
	Cache   dataset.Cache
	Device  ops.Device
	Threads int // how many goroutines may decode data

	// CheckpointDir holds the checkpoint to resume from, if any, and gets each new one.
	// It may be from a trial that differs only in having fewer epochs.
	CheckpointDir   string
	CheckpointEvery time.Duration
	MediaDir        string // for the files of an example; empty for none

	// Report gets each report. With a checkpoint, it returns once the folder may be written again.
	Report func(report.Report) error
}

// DivergedError says that training has broken down, as it would again if repeated.
type DivergedError struct {
	Step  int
	Cause string
}

func (e *DivergedError) Error() string {
	return fmt.Sprintf("diverged at step %d: %s; try a lower lr", e.Step, e.Cause)
}

// progressEvery is the longest time between reports, unless one step takes longer.
const progressEvery = 500 * time.Millisecond

type trial struct {
	Job
	state
	model           *model.Model
	source          *dataset.Source
	saved, reported time.Time
}

// Train runs a job to its last step. If ctx ends first, it makes a checkpoint and returns ctx's error.
func Train(ctx context.Context, job Job) error {
	job.Config = job.Config.WithData(job.Data.TrainingImages())
	if job.Config.Curriculum != "none" && !job.Data.HasResponses() {
		return usage.Errorf("the %s curriculum needs rooms: set data.responses", job.Config.Curriculum)
	}
	t := &trial{Job: job, saved: time.Now()}
	var err error
	if t.model, err = model.New(job.Config, job.Device); err != nil {
		return err
	}
	if err := t.restore(); err != nil {
		return err
	}
	t.source = dataset.Open(job.Data, job.Config, job.Cache)
	defer t.source.Close()

	if err = t.run(ctx); err != nil && errors.Is(err, ctx.Err()) {
		if err := t.pause(); err != nil {
			return err
		}
	}
	return err
}

func (t *trial) run(ctx context.Context) error {
	if t.Validating != nil {
		if err := t.conclude(ctx); err != nil {
			return err
		}
	}
	size := t.Config.Batch
	kept := make([]dataset.Pair, size-1) // a batch's last pair needs no copy
	batch := make([]model.Sample, 0, size)
	for pair, err := range dataset.Ahead(t.Step*size, t.Config.Steps()*size, t.Threads, t.source.Training) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		if i := len(batch); i < len(kept) {
			kept[i], *pair = *pair, kept[i]
			pair = &kept[i]
		}
		limit := t.Curriculum.Limit(t.Config, t.Step+1)
		if batch = append(batch, evaluation.Sample(pair, pair.Mix*float32(limit))); len(batch) < size {
			continue
		}
		if err := t.step(batch, limit); err != nil {
			return err
		}
		if err := t.conclude(ctx); err != nil {
			return err
		}
		batch = batch[:0]
	}
	return nil
}

func (t *trial) step(batch []model.Sample, limit float64) error {
	losses, err := t.model.Step(batch, t.Step+1)
	if err != nil {
		return err
	}
	t.Step++
	if sum := losses.Total + losses.Image + losses.Spectrogram + losses.Waveform; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return &DivergedError{t.Step, fmt.Sprint("the loss is ", sum)}
	}
	t.Window.add(losses, limit)
	t.Curriculum.Observe(t.Config, losses.Total)
	return nil
}

// conclude validates, reports and saves what is due after a step. What is done only because
// the step is the last leaves no trace in the state, so that a longer trial can go on from it.
func (t *trial) conclude(ctx context.Context) error {
	last := t.Step == t.Config.Steps()
	r := report.Report{Step: int64(t.Step)}
	metrics := map[string]float64{}
	if last || t.Config.Validates(t.Step) {
		var err error
		if metrics, err = t.validate(ctx); err != nil {
			return err
		}
		if r.Media, err = t.example(last); err != nil {
			return err
		}
		loss := metrics["val/loss"]
		if r.Best = t.BestLoss == nil || loss < *t.BestLoss; r.Best && t.Config.Validates(t.Step) {
			t.BestLoss = &loss
		}
	}
	t.Validating = nil // a shorter trial may have left its last one unfinished
	if due := params.ReportsTraining(t.Step); due || last {
		maps.Copy(metrics, t.Window.metrics())
		if due {
			t.Window = window{}
		}
	}
	r.Checkpoint = last || r.Best || t.checkpointDue()
	if len(metrics) == 0 && !r.Checkpoint && time.Since(t.reported) < progressEvery {
		return nil
	}
	r.Metrics = report.Sorted(metrics)
	return t.send(r)
}

// validate can take longer than the time between checkpoints, so its sums are part of the state.
func (t *trial) validate(ctx context.Context) (map[string]float64, error) {
	if t.Validating == nil {
		t.Validating = new(evaluation.Tally)
	}
	bench := evaluation.Bench{Model: t.model, Source: t.source, Pairs: t.Config.ValidationSize, Threads: t.Threads}
	err := bench.Validate(ctx, t.Validating, func() error {
		if t.checkpointDue() {
			return t.pause()
		}
		return nil
	})
	if errors.Is(err, evaluation.ErrNotFinite) {
		return nil, &DivergedError{t.Step, "in validation, " + err.Error()}
	}
	if err != nil {
		return nil, err
	}
	metrics := t.Validating.Metrics()
	t.Validating = nil
	return metrics, nil
}

func (t *trial) checkpointDue() bool { return time.Since(t.saved) >= t.CheckpointEvery }

// pause makes a checkpoint between reports. During a validation it is filed under the step before, since this one is not yet reported.
func (t *trial) pause() error {
	r := report.Report{Step: int64(t.Step), Checkpoint: true}
	if t.Validating != nil {
		r.Step--
	}
	return t.send(r)
}

func (t *trial) send(r report.Report) error {
	if r.Checkpoint {
		if err := t.save(); err != nil {
			return fmt.Errorf("writing a checkpoint: %w", err)
		}
	}
	err := t.Report(r)
	if t.reported = time.Now(); r.Checkpoint {
		t.saved = t.reported
	}
	return err
}
