package sweeps

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

// Request is what the command line asks for.
type Request struct {
	Sweep       string   // a file, else a stored sweep's name, else a built-in's
	Set         []string // key=value
	Unset       []string // keys of stored --set values to forget
	RefreshData bool
	Home        string // absolute; it need not exist
}

// Sources is where Prepare finds what is stored, and the data.
type Sources struct {
	// Stored gives nil if no sweep has the name. It may itself be nil.
	Stored  func(name string) (*Stored, error)
	Scanner dataset.Scanner
	// InitFits says why the model of a Config cannot take the weights of its Init. It may be nil.
	InitFits func(params.Config) error
}

// Stored is a sweep as it was last run.
type Stored struct {
	Definition []byte
	Data       *dataset.Manifest // nil for a program
	Trials     []StoredTrial     // in order
	Active     bool              // it has trials to run, and is not paused
}

// StoredTrial is a trial in a stored sweep's table.
type StoredTrial struct {
	ID       string
	Params   json.RawMessage
	Draw     json.RawMessage
	Finished bool // it has a result: done, or stopped early
	Begun    bool // it is running, or has reports or checkpoints
}

// Plan is what running a request would store and run.
type Plan struct {
	Sweep  *Sweep
	Data   *dataset.Manifest // nil for a program
	Trials []Trial           // at least one
	// Preview is what a search that draws as it goes will draw next, whatever the results. It is not stored.
	Preview []Trial
	Notices []string

	stored  *Stored
	earlier definition
	before  *Sweep // the stored sweep, if both it and this one run a program
}

// Prepare turns a request into its trials. It writes nothing but the scanner's cache.
func Prepare(ctx context.Context, request Request, sources Sources) (*Plan, error) {
	plan := &Plan{}
	src, err := plan.findSource(request, sources)
	if err != nil {
		return nil, err
	}
	s, err := read(src)
	if err != nil {
		return nil, err
	}
	plan.Sweep = s
	if !s.Searching() {
		if _, err := s.checkSize(); err != nil { // before the data, which may take long to scan
			return nil, err
		}
	}
	if s.Command {
		if err := plan.placeProgram(); err != nil {
			return nil, err
		}
	} else {
		s.TrainerVersion = params.Version
		if err := s.hashInits(); err != nil {
			return nil, err
		}
		if err := plan.scan(ctx, sources.Scanner, request.RefreshData); err != nil {
			return nil, err
		}
	}
	if s.Searching() {
		var stored []StoredTrial
		if plan.stored != nil {
			stored = plan.stored.Trials
		}
		plan.Trials, plan.Preview, err = s.planSearch(stored)
	} else {
		plan.Trials, err = s.grid()
	}
	if err != nil {
		return nil, err
	}
	if err := plan.checkInits(sources.InitFits); err != nil {
		return nil, err
	}
	plan.checkEffects()
	plan.checkRungs()
	plan.compareWithPublished()
	plan.Notices = append(plan.Notices, s.notices...)
	return plan, nil
}

// checkEffects warns of an axis or a --set that changes no trial, such as dtw_band without soft-DTW.
func (p *Plan) checkEffects() {
	s := p.Sweep
	if s.Command || s.drawsLate() {
		return
	}
	checked := map[string]bool{"init": true} // none is one of its values
	for _, w := range s.rows {
		for _, parameter := range w.parameters {
			if checked[parameter.name] || !parameter.varies() && parameter.at.line > 0 {
				continue
			}
			checked[parameter.name] = true
			key := []byte(`"` + parameter.name + `":`)
			if !slices.ContainsFunc(p.Trials, func(t Trial) bool { return bytes.Contains(t.Params, key) }) {
				s.notice(parameter.at, "%s has no effect in any of these trials, given their other parameters", parameter.name)
			}
		}
	}
}

// checkRungs warns of early stopping that comes too late to stop anything. Rungs are easily taken for steps.
func (p *Plan) checkRungs() {
	s, first := p.Sweep, p.Trials[0]
	if s.hyperband == nil || s.Command || strings.HasPrefix(s.Metric.Name, "train/") {
		return
	}
	config, err := params.Parse(first.Params)
	if reports := (first.Steps-1)/max(config.ValidateEvery, 1) + 1; err == nil && reports <= s.hyperband.Rungs[0] {
		s.notice(s.placeOf("early_terminate"), "trials are first judged at report %d of %s, and %s has only %d; lower validate_every or min_iter",
			s.hyperband.Rungs[0], s.Metric.Name, first.Title, reports)
	}
}

func (p *Plan) scan(ctx context.Context, scanner dataset.Scanner, refresh bool) (err error) {
	s := p.Sweep
	if p.stored != nil && p.stored.Data != nil && !refresh {
		p.Data, err = scanner.Rescan(ctx, p.stored.Data, s.folders)
	} else {
		p.Data, err = scanner.Scan(ctx, s.folders)
	}
	if usage.Is(err) {
		key := err.Error()[:max(strings.IndexAny(err.Error(), ": "), 0)] // the scanner's errors start with it
		return s.placeOf(key, "data").errorf("%w", err)
	}
	if err != nil {
		return err
	}
	s.data = dataFacts{p.Data.Fingerprint(), p.Data.TrainingImages(), p.Data.HasResponses()}
	if strings.HasPrefix(s.Metric.Name, "reverb/") && !s.data.Responses {
		return s.placeOf("metric").errorf("the metric %s needs room responses: add their folder as data.responses", s.Metric.Name)
	}
	return nil
}
