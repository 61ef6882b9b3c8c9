package sweeps

import (
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
	"ablate/trainer/params"
)

// exclusion leaves out the trials that meet all of its conditions.
type exclusion struct {
	at         place
	conditions []condition
	used       bool
}

// condition is met by a trial whose value of a parameter is any of several.
type condition struct {
	subject int             // in exclusions.subjects
	values  map[string]bool // by literal.Key
}

// exclusions is indexed by each rule's first condition, so a trial meets only the rules that may match.
type exclusions struct {
	rules    []*exclusion
	subjects []*parameter // the parameters that rules look at; "label" is the row's
	byValue  []map[string][]*exclusion
}

func (r *reader) readExclusions() {
	n := r.top["exclude"]
	if n == nil {
		return
	}
	e := &r.exclusions
	for _, item := range n.each() {
		item.mustMap("each item of exclude")
		if len(item.keys) == 0 {
			item.refuse("an empty item of exclude would leave out every trial")
		}
		rule := &exclusion{at: item.place}
		for i, key := range item.keys {
			rule.conditions = append(rule.conditions, r.readCondition(key, item.items[i]))
		}
		first := rule.conditions[0]
		for value := range first.values {
			e.byValue[first.subject][value] = append(e.byValue[first.subject][value], rule)
		}
		e.rules = append(e.rules, rule)
	}
}

func (r *reader) readCondition(key, n *node) condition {
	c := condition{values: map[string]bool{}}
	subject := &parameter{name: key.text}
	if strings.EqualFold(key.text, "label") && r.Labelled {
		subject.name = "label"
		for _, label := range n.words("label") {
			c.values[literal.Key(label)] = true
		}
	} else {
		if r.Command && key.text != "seed" && !slices.Contains(r.Parameters, key.text) {
			key.refuse("exclude names %s, which is no parameter of this sweep%s", key.shown(), spelling.Hint(key.text, r.Parameters))
		}
		if subject = r.readParameter([]string{key.text}, key.place, n); subject.values == nil {
			n.refuse("exclude takes a value or a list of values, not a range")
		}
		for _, value := range subject.values {
			c.values[literal.Key(value)] = true
		}
	}
	e := &r.exclusions
	if c.subject = slices.IndexFunc(e.subjects, func(p *parameter) bool { return p.name == subject.name }); c.subject < 0 {
		c.subject = len(e.subjects)
		e.subjects, e.byValue = append(e.subjects, subject), append(e.byValue, map[string][]*exclusion{})
	}
	return c
}

// excludes reports whether a rule leaves out a trial. config is nil for a program.
func (e *exclusions) excludes(p point, seed int64, config *params.Config) bool {
	if len(e.rules) == 0 {
		return false
	}
	keys := make([]string, len(e.subjects))
	for i, subject := range e.subjects {
		if subject.trainer != nil {
			keys[i] = literal.Key(subject.trainer.Get(config))
		} else if subject.name == "seed" {
			keys[i] = literal.Key(seed)
		} else if j := p.row.find(subject.name); j >= 0 {
			keys[i] = literal.Key(p.values[j])
		} else if subject.name == "label" {
			keys[i] = literal.Key(p.row.label)
		}
	}
	excluded := false
	for i, key := range keys {
		for _, rule := range e.byValue[i][key] {
			if !slices.ContainsFunc(rule.conditions, func(c condition) bool { return !c.values[keys[c.subject]] }) {
				rule.used, excluded = true, true
			}
		}
	}
	return excluded
}
