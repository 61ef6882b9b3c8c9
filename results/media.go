package results

import (
	"context"
	"errors"
	"slices"

	"ablate/results/store"
)

// Media lists a trial's pictures and sounds, by name and step, after the one that its workload puts first.
func (s *Set) Media(ctx context.Context, t *Trial) ([]store.Medium, error) {
	media, err := s.DB.Media(ctx, t.Key, t.EndStep)
	ordered := []store.Medium{}
	for _, first := range []bool{true, false} {
		ordered = append(ordered, slices.DeleteFunc(slices.Clone(media), func(m store.Medium) bool { return (m.Name == s.Conventions.FirstMedium) != first })...)
	}
	return ordered, err
}

// ErrNoMedium is the error for a picture or sound that the trial has not reported.
var ErrNoMedium = errors.New("no such picture or sound")

// Medium reads the latest picture or sound of that name up to a step.
func (s *Set) Medium(ctx context.Context, t *Trial, name string, step int64) (store.Medium, error) {
	m, err := s.DB.Medium(ctx, t.Key, name, min(step, t.EndStep))
	if err == nil && m.Name == "" {
		err = ErrNoMedium
	}
	return m, err
}

// ShownStep is the step that the trial's values are from.
func (t *Trial) ShownStep() int64 {
	if step, ok := t.Metrics[store.BestStep]; ok {
		return int64(step)
	}
	return t.EndStep
}
