package sweeps

import (
	"context"
	"slices"
	"strconv"

	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Plain is the Setup of a workload that takes any parameters as they are written, and has no data or steps.
// A workload embeds it, and replaces what it knows better.
type Plain struct{ Sweep *Sweep }

func (Plain) Check(_ *Parameter, value any, _ *syntax.Node) any  { return value }
func (Plain) ReadKeys(map[string]*syntax.Node)                   {}
func (Plain) WriteKeys() literal.Map                             { return nil }
func (Plain) Facts() any                                         { return &struct{}{} }
func (Plain) Prepare(context.Context, Preparation) (Data, error) { return nil, nil }
func (Plain) Default(string) (any, bool)                         { return nil, false }
func (Plain) Value(Combination, int64, *Parameter) any           { return nil }
func (Plain) Review(_, _ []Trial) error                          { return nil }
func (Plain) Runnable() error                                    { return nil }
func (Plain) Changes(*Stored) []string                           { return nil }
func (Plain) MayOmit(string) bool                                { return false }
func (Plain) Workdir() string                                    { return "" }
func (Plain) PassesSeed() bool                                   { return true }
func (Plain) Version() string                                    { return "" }
func (Plain) Line(Trial) string                                  { return "" }
func (Plain) Inherits([]byte) func(int64, string) bool           { return nil }
func (Plain) Estimate(Trial, int) (float64, error)               { return 0, nil }

// Identify leaves the code out of the identity: a change to it is
// found by its fingerprint, and the user chooses what becomes of the results.
func (plain Plain) Identify(t *Trial, p Combination) *Conflict {
	nested := make(literal.Map, 0, len(p.Values))
	flat := make(literal.Map, len(p.Values))
	for i, parameter := range p.Row.Parameters {
		value := p.Values[i]
		flat[i] = literal.Entry{Key: parameter.Name, Value: value}
		if _, whole := value.(int64); whole && parameter.Name == "seed" {
			value, flat[i].Value = t.Seed, "seed"
		}
		nested = insert(nested, parameter.Path, value)
	}
	t.Params = literal.AppendJSON(make([]byte, 0, 24*len(flat)), nested)
	t.Configuration = Digest(literal.AppendKey(make([]byte, 0, len(t.Params)+64), flat), plain.Sweep.Name)
	t.ID = Digest([]byte(t.Configuration), "trial", strconv.FormatInt(t.Seed, 10))
	return nil
}

func insert(m literal.Map, path []string, value any) literal.Map {
	if len(path) == 1 {
		return append(m, literal.Entry{Key: path[0], Value: value})
	}
	i := slices.IndexFunc(m, func(entry literal.Entry) bool { return entry.Key == path[0] })
	if i < 0 {
		i, m = len(m), append(m, literal.Entry{Key: path[0]})
	}
	group, _ := m[i].Value.(literal.Map)
	m[i].Value = insert(group, path[1:], value)
	return m
}
