package results

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"ablate/results/store"
	"ablate/results/tabular"
)

// Trial is a trial as its sweep sees it.
type Trial struct {
	store.Result
	Sweep     string
	Params    map[string]any // comparable values under dotted names, without the seed; shared, so read-only
	Published map[string]any // a number or text for each metric
	Texts     map[string]any // the latest string or Literal of each name, after ReadTexts
	ShortOf   int64          // the step that its siblings reached, if it was done before that
	Void      string         // why it is no result, if its workload says so

	last     map[string]float64 // Metrics as they were read, once they are from another step
	resolved map[string]any     // RawSettings, once Setting has read them
	copied   bool               // its configuration's seeds are copies of one run
}

// ShortID is enough of the id to name the trial on the command line.
func (t *Trial) ShortID() string { return t.ID[:min(len(t.ID), 8)] }

// Literal is a value that is a list or null, as JSON text.
type Literal string

// MarshalJSON implements json.Marshaler.
func (l Literal) MarshalJSON() ([]byte, error) { return []byte(l), nil }

func decodeParams(trials []*Trial) error {
	first := map[string]*Trial{} // of each configuration
	for _, t := range trials {
		if t.RawPublished != nil {
			if err := json.Unmarshal(t.RawPublished, &t.Published); err != nil {
				return fmt.Errorf("the published values of trial %s: %w", t.ID, err)
			}
		}
		if sibling := first[t.Configuration]; sibling != nil {
			t.Params = sibling.Params
			continue
		}
		first[t.Configuration] = t
		decoder := json.NewDecoder(bytes.NewReader(t.RawParams))
		decoder.UseNumber()
		if err := decoder.Decode(&t.Params); err != nil {
			return fmt.Errorf("the parameters of trial %s: %w", t.ID, err)
		}
		for name, value := range t.Params {
			flatten(t.Params, name, value)
		}
		if t.Params["seed"] == float64(t.Seed) || t.Params["seed"] == t.Seed {
			delete(t.Params, "seed")
		}
	}
	return nil
}

// flatten stores a decoded value in params. It leaves one that it has stored before as it is.
func flatten(params map[string]any, name string, value any) {
	switch v := value.(type) {
	case json.Number:
		number, _ := v.Float64() // the decoder has checked it
		params[name] = number
		if math.Abs(number) >= 1<<53 {
			if exact, err := v.Int64(); err == nil {
				params[name] = exact
			}
		}
	case map[string]any:
		delete(params, name)
		for inner, value := range v {
			flatten(params, name+"."+inner, value)
		}
	case []any, nil:
		params[name] = Literal(cmp.Or(tabular.Plain(v), "null"))
	default:
		params[name] = v
	}
}

// States are those of a trial, in the order in which they are listed.
var States = []store.State{store.Done, store.Running, store.Queued, Paused, store.Stopped, store.Cancelled, store.Failed}

// Paused is no stored state: see ShowPaused.
const Paused store.State = "paused"

// ShowPaused tells the queued trials that are held, alone or with their sweep, from those that wait for a slot.
func (s *Set) ShowPaused() {
	for _, part := range s.Parts() {
		for _, t := range part.All {
			if t.State == store.Queued && (t.Paused || part.State == store.SweepPaused) {
				t.State = Paused
			}
		}
	}
}

// Tally counts trials by state, such as "2 done, 1 failed".
func Tally(trials []*Trial) string {
	counts := map[store.State]int{}
	for _, t := range trials {
		counts[t.State]++
	}
	var parts []string
	for _, state := range States {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return strings.Join(parts, ", ")
}

// ReadTexts fills the trials' Texts, and returns all their names in order.
func (s *Set) ReadTexts(ctx context.Context) ([]string, error) {
	names := map[string]bool{}
	for _, part := range s.Parts() {
		byKey := map[int64]*Trial{}
		for _, t := range s.Trials {
			if t.Sweep == part.Name {
				byKey[t.Key], t.Texts = t, map[string]any{}
			}
		}
		texts, err := s.DB.LatestTexts(ctx, part.Key, slices.Collect(maps.Keys(byKey)))
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			var value any = Literal(text.Value)
			if words := ""; json.Unmarshal(text.Value, &words) == nil {
				value = words
			}
			byKey[text.Trial].Texts[text.Name], names[text.Name] = value, true
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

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
