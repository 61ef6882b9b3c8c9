package workload

import (
	"fmt"
	"strconv"

	"ablate/sweeps"
	"ablate/trainer/params"
)

func (s *setup) Value(p sweeps.Combination, seed int64, of *sweeps.Parameter) any {
	config := s.config(p, seed)
	return of.Type.(*params.Parameter).Get(&config)
}

func (s *setup) config(p sweeps.Combination, seed int64) params.Config {
	config := params.Default()
	for i, parameter := range p.Row.Parameters {
		parameter.Type.(*params.Parameter).Set(&config, p.Values[i])
	}
	if p.Row.Find("lambda") < 0 {
		config.Lambda = params.DefaultLambda(config.WaveformLoss)
	}
	config.Seed = seed
	return config.WithData(s.facts.Data.TrainingImages)
}

// Identify hashes all that a trial's numbers depend on. Stored results are found by these
// identities, so any change to them orphans every user's results.
func (s *setup) Identify(t *sweeps.Trial, p sweeps.Combination) *sweeps.Conflict {
	config := s.config(p, t.Seed)
	if why, mistake := s.conflict(config); why != nil {
		why.Mistake, why.Cause = mistake, "curriculum"
		return why
	}
	t.Params, t.Steps, t.Init = config.JSON(), config.Steps(), s.facts.Inits[config.Init]
	seed, epochs := strconv.FormatInt(config.Seed, 10), strconv.FormatFloat(config.Epochs, 'g', -1, 64)
	config.Seed, config.Epochs, config.Init = 0, 0, t.Init
	common := []byte(sweeps.Digest(config.JSON(), s.facts.Data.Fingerprint, s.Version(), config.Precision))
	t.ID = sweeps.Digest(common, "trial", epochs, seed)
	t.Configuration = sweeps.Digest(common, "configuration", epochs)
	t.Lineage = sweeps.Digest(common, "lineage", seed)
	return nil
}

func (s *setup) conflict(config params.Config) (_ *sweeps.Conflict, mistake bool) {
	if why := config.Conflict(); why != nil {
		return why, config.Curriculum == "piecewise" && len(config.WetPoints) == 0
	}
	if config.Curriculum != "none" && !s.facts.Data.Responses {
		return &sweeps.Conflict{Names: []string{"curriculum"}, Reason: fmt.Sprintf(
			"the %s curriculum needs room responses: add their folder as data.responses", config.Curriculum)}, true
	}
	return config.StaysDry(), true
}
