package workload

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ablate/sweeps"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/reference"
	"ablate/trainer/weights"
)

func (s *setup) Review(trials, preview []sweeps.Trial) error {
	checkEffects(s.Sweep, trials)
	checkRungs(s.Sweep, trials[0])
	checkHalf(s.Sweep, slices.Concat(trials, preview))
	if s.TrustInits || len(s.facts.Inits) == 0 {
		return nil
	}
	return s.checkInits(slices.Concat(trials, preview))
}

// checkInits refuses starting weights that a trial's model cannot take.
func (s *setup) checkInits(trials []sweeps.Trial) error {
	type pairing struct {
		init    string
		network params.Network
	}
	checked := map[pairing]bool{}
	for _, t := range trials {
		if t.Init == "" {
			continue
		}
		config, err := params.Parse(t.Params)
		if err != nil {
			return err
		}
		if key := (pairing{t.Init, config.Network()}); !checked[key] {
			if err := initFits(config); err != nil {
				return s.initPlaces[config.Init].Errorf("init cannot start the trial %q: %w", t.Title, err)
			}
			checked[key] = true
		}
	}
	return nil
}

// checkEffects warns of an axis or a --set that changes no trial, such as dtw_band without soft-DTW.
func checkEffects(s *sweeps.Sweep, trials []sweeps.Trial) {
	if s.DrawsLate() {
		return
	}
	checked := map[string]bool{"init": true, "precision": true} // their defaults are left out of a trial's parameters
	for _, w := range s.Rows {
		for _, parameter := range w.Parameters {
			if checked[parameter.Name] || !parameter.Varies() && parameter.At.Line > 0 {
				continue
			}
			checked[parameter.Name] = true
			key := []byte(`"` + parameter.Name + `":`)
			if !slices.ContainsFunc(trials, func(t sweeps.Trial) bool { return bytes.Contains(t.Params, key) }) {
				s.Notice(parameter.At, "%s has no effect in any of these trials, given their other parameters", parameter.Name)
			}
		}
	}
}

// checkHalf warns that a comparison of precisions shows nothing on a processor.
func checkHalf(s *sweeps.Sweep, trials []sweeps.Trial) {
	if !s.GPUOnly && s.GPUs == 0 && slices.ContainsFunc(trials, func(t sweeps.Trial) bool { return bytes.Contains(t.Params, []byte(`"precision":"half"`)) }) {
		s.Notice(s.PlaceOf("parameters"), "precision: half changes only what a GPU computes, and a processor trains in float32; gpu_only: true keeps the trials on GPUs")
	}
}

// checkRungs warns of early stopping that comes too late to stop anything. Rungs are easily taken for steps.
func checkRungs(s *sweeps.Sweep, first sweeps.Trial) {
	if s.Hyperband == nil || strings.HasPrefix(s.Metric.Name, "train/") {
		return
	}
	config, err := params.Parse(first.Params)
	if reports := (first.Steps-1)/max(config.ValidateEvery, 1) + 1; err == nil && reports <= s.Hyperband.Rungs[0] {
		s.Notice(s.PlaceOf("early_terminate"), "trials are first judged at report %d of %s, and %s has only %d; lower validate_every or min_iter",
			s.Hyperband.Rungs[0], s.Metric.Name, first.Title, reports)
	}
}

// initFits loads a trial's starting weights as its first attempt will.
func initFits(config params.Config) error {
	file, err := weights.Read(config.Init)
	if err != nil {
		return err
	}
	m, err := model.New(config, reference.Device{})
	if err != nil {
		return err
	}
	if err := file.Load(m); err != nil {
		return fmt.Errorf("%s: %w", config.Init, err)
	}
	return nil
}
