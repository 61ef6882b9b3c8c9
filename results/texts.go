package results

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// ReadTexts fills the trials' Texts, and returns all their names in order.
func (s *Set) ReadTexts(ctx context.Context) ([]string, error) {
	byKey := map[int64]*Trial{}
	for _, t := range s.Trials {
		byKey[t.Key], t.Texts = t, map[string]any{}
	}
	texts, err := s.DB.LatestTexts(ctx, s.Key, slices.Collect(maps.Keys(byKey)))
	names := map[string]bool{}
	for _, text := range texts {
		var value any = Literal(text.Value)
		if words := ""; json.Unmarshal(text.Value, &words) == nil {
			value = words
		}
		byKey[text.Trial].Texts[text.Name], names[text.Name] = value, true
	}
	return slices.Sorted(maps.Keys(names)), err
}
