package sweeps

import (
	"slices"

	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Exclusion leaves out the trials that meet all of its conditions.
type Exclusion struct {
	At         syntax.Place
	Conditions []Condition
	Used       bool
}

// Condition is met by a trial whose value of a parameter is any of several.
type Condition struct {
	Subject int             // in Exclusions.Subjects
	Values  map[string]bool // by literal.Key
}

// Exclusions is indexed by each rule's first condition, so a trial meets only the rules that may match.
type Exclusions struct {
	Rules    []*Exclusion
	Subjects []*Parameter // the parameters that rules look at; "label" is the row's
	ByValue  []map[string][]*Exclusion
}

// excludes reports whether a rule leaves out a trial.
func (s *Sweep) excludes(p Combination, seed int64) bool {
	e := &s.Exclusions
	if len(e.Rules) == 0 {
		return false
	}
	keys := make([]string, len(e.Subjects))
	for i, subject := range e.Subjects {
		if subject.Type != nil {
			keys[i] = literal.Key(s.Setup.Value(p, seed, subject))
		} else if subject.Name == "seed" {
			keys[i] = literal.Key(seed)
		} else if j := p.Row.Find(subject.Name); j >= 0 {
			keys[i] = literal.Key(p.Values[j])
		} else if subject.Name == "label" {
			keys[i] = literal.Key(p.Row.Label)
		}
	}
	excluded := false
	for i, key := range keys {
		for _, rule := range e.ByValue[i][key] {
			if !slices.ContainsFunc(rule.Conditions, func(c Condition) bool { return !c.Values[keys[c.Subject]] }) {
				if excluded = true; !s.Searching() { // a search may draw on several goroutines
					rule.Used = true
				}
			}
		}
	}
	return excluded
}
