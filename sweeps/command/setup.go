package command

import (
	"slices"

	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

var rules = sweeps.Rules{
	Title: "a program", OwnCode: true,
	Keys: []sweeps.Key{
		{Name: "program", Selects: true, Path: true}, {Name: "command", Selects: true},
		{Name: "patterns", Misplaced: needsProgram, Dotted: true}, {Name: "inputs", Misplaced: needsProgram},
		{Name: "workdir", Misplaced: needsProgram, Later: true}, {Name: "shared", Misplaced: needsProgram, Later: true},
		{Name: "setup", Misplaced: needsProgram, Later: true},
	},
}

const needsProgram = "is for a sweep with a program or a command"

// Rules implements sweeps.Planner.
func (Workload) Rules() *sweeps.Rules { return &rules }

// Fit takes any file, since a W&B file may leave its program to --set.
func (Workload) Fit(top map[string]*syntax.Node, _ map[string]bool) sweeps.Fit {
	if top["program"] != nil || top["command"] != nil {
		return sweeps.Named
	}
	return sweeps.Possible
}

// Setup implements sweeps.Planner.
func (Workload) Setup(s *sweeps.Sweep) sweeps.Setup { return &setup{Plain: sweeps.Plain{Sweep: s}} }

type setup struct {
	sweeps.Plain
	program *Program
}

// ProgramOf is nil for a sweep of another workload.
func ProgramOf(s *sweeps.Sweep) *Program {
	if own, ok := s.Setup.(*setup); ok {
		return own.program
	}
	return nil
}

func (r *setup) Runnable() error {
	if len(r.program.Template) > 0 {
		return nil
	}
	hint := ""
	if r.Sweep.MeantMetric != "" {
		hint = " (the built-in trainer's metric is written " + r.Sweep.MeantMetric + ")"
	}
	return usage.Errorf("%s names no program, and its metric or parameters are not the built-in trainer's: add --set program=FILE%s", r.Sweep.Source.Name(), hint)
}

func (r *setup) PassesSeed() bool {
	return r.program.PassesSeed() || slices.Contains(r.Sweep.Parameters, "seed")
}

func (r *setup) Line(t sweeps.Trial) string {
	return r.program.Line(Trial{ID: t.ID, Seed: t.Seed, Params: t.Params})
}

func (r *setup) WriteKeys() (keys literal.Map) {
	p := r.program
	add := func(isSet bool, key string, value any) {
		if isSet {
			keys = append(keys, literal.Entry{Key: key, Value: value})
		}
	}
	add(p.Program != "", "program", p.Program)
	add(true, "command", literal.List(p.Template))
	add(p.Workdir != "", "workdir", r.Workdir()) // the new file may be saved anywhere
	add(p.Shared != nil, "shared", literal.List(p.Shared))
	add(p.Setup != nil, "setup", literal.List(p.Setup))
	add(p.Inputs != nil, "inputs", literal.List(p.Inputs))
	add(p.Patterns != nil, "patterns", literal.Sorted(p.Patterns))
	return keys
}
