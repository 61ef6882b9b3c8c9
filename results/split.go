package results

import (
	"cmp"
	"slices"
	"strings"

	"ablate/internal/usage"
)

// Heading is what people read for a metric, a parameter, a value or a label: what the headings give, or else the name.
func Heading(headings map[string]string, name string) string { return cmp.Or(headings[name], name) }

// ValuesHeading names a trial's values of some fields, over a group of columns or a panel: "cifar10 width=64".
func (s *Set) ValuesHeading(t *Trial, names []string, headings map[string]string) string {
	return strings.Join(Each(names, func(name string) string {
		field, _ := s.Field(name) // the trials were grouped by it
		value := Spell(field(t))
		if _, isWord := field(t).(string); isWord {
			return cmp.Or(headings[name+"="+value], Heading(headings, value))
		}
		return cmp.Or(headings[name+"="+value], Heading(headings, name)+"="+value)
	}), " ")
}

// Split gives a set for each value of a parameter, in the order of first appearance.
func (s *Set) Split(name string, most int) ([]*Set, error) {
	field, err := s.Field(name)
	if err != nil {
		return nil, err
	}
	groups := GroupBy(s.Trials, KeyOfFields([]Field{field}))
	if len(groups) > most {
		return nil, usage.Errorf("%s has %d values, and the most is %d", name, len(groups), most)
	}
	return Each(groups, func(g *Group) *Set {
		part := *s
		part.Trials = g.Trials
		return &part
	}), nil
}

// RowFactors are those that tell rows apart beside their label, once some parameters have columns or panels of their own.
// One that only follows from a label, as an ablation's change does, is not among them.
func (s *Set) RowFactors(trials []*Trial, across []string) []string {
	across = Each(across, func(name string) string { return strings.TrimPrefix(name, "params.") })
	cells := GroupBy(trials, s.rowKey(across))
	return slices.DeleteFunc(s.Factors(trials), func(factor string) bool {
		return !slices.ContainsFunc(cells, func(g *Group) bool { return s.Varies(g.Trials, factor) })
	})
}

func (s *Set) rowKey(parameters []string) func(*Trial) string {
	fields := Each(parameters, parameter)
	if s.About.Labelled {
		fields = append(fields, ownFields["label"])
	}
	return KeyOfFields(fields)
}

// Across groups the trials that differ only in their seed and in some parameters, and names the groups without those.
func (s *Set) Across(trials []*Trial, across []string) (groups []*Group, names []string) {
	named := *s
	named.parameters = s.RowFactors(trials, across)
	groups = GroupBy(trials, s.rowKey(named.parameters))
	if len(groups) == 1 && len(across) > 0 && !s.About.Labelled { // its label would be one panel's value
		return groups, []string{s.Name}
	}
	return groups, named.Names(groups)
}

// Ablations compares each labelled row with the full model, at the same values of the axes that it also returns.
// A change may be of several parameters.
func (s *Set) Ablations() (contrasts []Contrast, axes []string) {
	isFull := func(t *Trial) bool { return t.Label == s.About.Baseline }
	full := slices.DeleteFunc(slices.Clone(s.All), func(t *Trial) bool { return !isFull(t) })
	axes = s.Factors(full)
	key, partners := KeyOf(axes), map[string]*Group{}
	for _, g := range Configurations(full) {
		partners[key(g.First())] = g
	}
	rows, names := s.Across(slices.DeleteFunc(slices.Clone(s.Trials), isFull), axes)
	for i, row := range rows {
		c := Contrast{Factor: AblationFactor, From: s.About.Baseline, To: names[i]}
		for _, to := range Configurations(row.Trials) {
			if from := partners[key(to.First())]; from != nil && !from.Provisional && !to.Provisional {
				c.Pairs = append(c.Pairs, pairBySeed(from, to)...)
			}
		}
		contrasts = append(contrasts, c)
	}
	return contrasts, axes
}

// AblationFactor stands in a Contrast for whatever an ablation changes.
const AblationFactor = "ablation"
