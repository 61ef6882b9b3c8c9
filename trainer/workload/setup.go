package workload

import (
	"strconv"
	"strings"

	"ablate/sweeps"
	"ablate/sweeps/syntax"
	"ablate/trainer/benchmark"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

// Facts is what the trainer's trials depend on besides the sweep file. It is stored with the sweep.
type Facts struct {
	Data struct {
		Fingerprint    string `json:"fingerprint"`
		TrainingImages int    `json:"training_images"`
		Responses      bool   `json:"responses"`
	} `json:"data,omitzero"`
	Inits   map[string]string `json:"inits,omitempty"` // the SHA-256 of each file that init names, by its absolute path
	Version int               `json:"trainer_version,omitempty"`
}

// FactsOf takes a sweep of the trainer.
func FactsOf(s *sweeps.Sweep) *Facts { return s.Setup.Facts().(*Facts) }

type setup struct {
	sweeps.Plain
	Trainer
	facts      Facts
	folders    dataset.Folders
	manifest   *dataset.Manifest
	initPlaces map[string]syntax.Place // where each file of starting weights is named
}

// Setup implements sweeps.Planner.
func (t Trainer) Setup(s *sweeps.Sweep) sweeps.Setup {
	return &setup{Plain: sweeps.Plain{Sweep: s}, Trainer: t, initPlaces: map[string]syntax.Place{}}
}

func (s *setup) Facts() any { return &s.facts }

func (s *setup) Version() string { return strconv.Itoa(s.facts.Version) }

func (s *setup) MayOmit(name string) bool { return name != "init" }

func (s *setup) Check(p *sweeps.Parameter, value any, n *syntax.Node) any {
	parsed, err := p.Type.Parse(value)
	if err != nil {
		hint := ""
		if _, isText := value.(string); isText && strings.Contains(n.Text, ",") {
			hint = "; a list is written in brackets, and a fraction with a point: [0.5, 0.9]"
		}
		n.Refuse("%w%s", err, hint)
		return value
	}
	if p.Name == "init" && parsed != "" {
		path := n.Path(parsed.(string))
		s.initPlaces[path] = n.Place
		return path
	}
	return parsed
}

func (s *setup) Default(name string) (any, bool) {
	p, err := params.Lookup(name)
	switch defaults := params.Default(); {
	case err != nil:
		return nil, false
	case name == "epoch_steps":
		return "one pass over the pictures", true
	case name == "lambda":
		return "the waveform loss's default", true
	default:
		return p.Get(&defaults), true
	}
}

func (s *setup) Inherits(values []byte) func(step int64, metric string) bool {
	config, err := params.Parse(values)
	if err != nil {
		return nil // the trainer will say what is wrong with them, and the trial fail alone
	}
	return func(step int64, metric string) bool { return config.Reports(int(step), metric) }
}

func (s *setup) Estimate(t sweeps.Trial, left int) (seconds float64, err error) {
	config, err := params.Parse(t.Params)
	if err != nil {
		return 0, err
	}
	// A validation pair has no backward pass, but is revealed two or three times: about a training pair's work.
	validations := (left + config.ValidateEvery - 1) / config.ValidateEvery
	steps := float64(left) + float64(validations)*float64(config.ValidationSize)/float64(config.Batch)
	return steps * benchmark.Estimate(config).Seconds(), nil
}
