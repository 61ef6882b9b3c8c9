package plan

import (
	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/search"
)

// learn gives a search the outcomes of the sweeps in learn_from. They are stored with it, so it goes on if those are removed.
func (p *Plan) learn(sources Sources) error {
	s := p.Sweep
	at := s.PlaceOf("learn_from")
	var all []sweeps.Outcome
	for _, name := range s.LearnFrom {
		outcomes, found, err := []sweeps.Outcome(nil), false, error(nil)
		if sources.Outcomes != nil {
			outcomes, found, err = sources.Outcomes(name, s.Summary)
		}
		switch {
		case err != nil:
			return err
		case !found && p.stored != nil && s.Source.Accepted:
			s.Lessons = p.earlier.Lessons
			return nil
		case !found:
			return at.Errorf("learn_from: no stored sweep is named %q", name)
		case len(outcomes) == 0:
			return at.Errorf("learn_from: no trial of %s has finished with a finite %s", name, s.Metric.Name)
		}
		all = append(all, outcomes...)
	}
	if n := len(all); n > 0 {
		s.Notice(at, "the search learns from %d of %s", search.Learn(s, all), spelling.Counted(n, "earlier configuration"))
	}
	return nil
}
