package sweeps

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"ablate/sweeps/literal"
)

// Trials gives a combination's trials, one for each seed that is not excluded.
func (s *Sweep) Trials(p Combination) ([]Trial, *Conflict) {
	p = p.applicable()
	seeds := p.Row.Seeds
	if seeds == nil {
		seeds = []int64{1}
		if i := p.Row.Find("seed"); i >= 0 {
			if seed, ok := p.Values[i].(int64); ok {
				seeds[0] = seed
			}
		}
	}
	trials := make([]Trial, 0, len(seeds))
	varied := p.describe()
	for _, seed := range seeds {
		t := Trial{Seed: seed, Label: p.Row.Label, Published: p.Row.Published}
		if s.excludes(p, seed) {
			continue
		}
		if why := s.Setup.Identify(&t, p); why != nil {
			return nil, why
		}
		t.entitle(p, varied)
		trials = append(trials, t)
	}
	return trials, nil
}

// Digest is the short hash of which identities are made.
func Digest(content []byte, more ...string) string {
	for _, text := range more {
		content = append(append(content, 0), text...)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}

// Abridge cuts the middle out of a value that is too long for a label or a cell, such as a prompt.
// A digest in its place tells apart values that differ only there.
func Abridge(text string) string {
	const longest, end = 100, 30
	if len(text) <= longest || utf8.RuneCountInString(text) <= longest {
		return text
	}
	runes := []rune(text)
	return string(runes[:end]) + "…" + Digest([]byte(text))[:6] + "…" + string(runes[len(runes)-end:])
}

// describe lists the values that tell a combination from the others of its row: "beta=0.5 container=large".
// A row without a label is told from other rows by the values that it sets.
func (p Combination) describe() string {
	var text []byte
	for i, parameter := range p.Row.Parameters {
		if parameter.Name == "seed" || !parameter.Varies() && (p.Row.Label != "" || !parameter.InRow) {
			continue
		}
		text = append(append(text, parameter.Name...), '=')
		switch value := p.Values[i].(type) {
		case string:
			text = append(text, Abridge(value)...)
		case float64:
			digits := -1
			if parameter.Values == nil {
				digits = 4
			}
			text = strconv.AppendFloat(text, value, 'g', digits, 64)
		default:
			text = append(text, Abridge(string(literal.AppendJSON(nil, value)))...)
		}
		text = append(text, ' ')
	}
	return strings.TrimSuffix(string(text), " ")
}

func (t *Trial) entitle(p Combination, varied string) {
	t.Title = strings.TrimSpace(t.Label + " " + varied)
	if i := p.Row.Find("seed"); len(p.Row.Seeds) > 1 || i >= 0 && p.Row.Parameters[i].Varies() {
		t.Title = strings.TrimSpace(t.Title + " seed=" + strconv.FormatInt(t.Seed, 10))
	}
	t.Label = cmp.Or(t.Label, varied, "default")
	t.Title = cmp.Or(t.Title, t.Label)
}

// Flatten gives a trial's parameters by dotted name. A mapping is there both whole and by its keys.
func Flatten(params []byte) map[string]any {
	flat := map[string]any{}
	var add func(string, literal.Map)
	add = func(prefix string, m literal.Map) {
		for _, entry := range m {
			flat[prefix+entry.Key] = entry.Value
			if group, ok := entry.Value.(literal.Map); ok {
				add(prefix+entry.Key+".", group)
			}
		}
	}
	var m literal.Map
	if m.UnmarshalJSON(params) == nil {
		add("", m)
	}
	return flat
}

// Point is one report of the sweep's metric.
type Point struct {
	Step  int64
	Value float64
}
