package sweeps

import (
	"slices"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
	"ablate/sweeps/search"
	"ablate/trainer/params"
)

const maxDrawn = 1000

// parameter is a name with the values that it may take.
type parameter struct {
	name    string   // dotted if nested
	path    []string // the keys that lead to it in a trial's JSON
	at      place
	inRow   bool              // a row sets it, not the whole file
	trainer *params.Parameter // nil for a program

	values       []any               // a fixed value, or an axis. nil for a range that a search draws from
	distribution search.Distribution // set in a search, unless the value is fixed
}

func (p *parameter) varies() bool { return len(p.values) != 1 }

// readParameters flattens a mapping of parameters and groups of nested ones.
func (r *reader) readParameters(keys, items []*node, outer []string) (parameters []*parameter) {
	seen := make(map[string]bool, len(keys))
	for i, key := range keys {
		var found []*parameter
		if path := append(slices.Clone(outer), key.text); r.Command && items[i].get("parameters") != nil {
			nested := items[i].fields("the group "+key.text, "parameters")["parameters"]
			nested.mustMap(key.text + ".parameters")
			r.groups[strings.Join(path, ".")] = path
			found = r.readParameters(nested.keys, nested.items, path)
		} else if name := r.properName(strings.Join(path, ".")); r.replaced[name] {
			found = []*parameter{{name: name, at: key.place}} // it only keeps the place for the --set
		} else {
			found = []*parameter{r.readParameter(path, key.place, items[i])}
		}
		for _, p := range found {
			if seen[p.name] {
				p.at.refuse("duplicate parameter %s", p.name)
			}
			seen[p.name] = true
		}
		parameters = append(parameters, found...)
	}
	return parameters
}

func (r *reader) properName(name string) string {
	if p, err := params.Lookup(name); err == nil && !r.Command {
		return p.Name
	}
	return name
}

func (r *reader) readParameter(path []string, at place, n *node) *parameter {
	p := &parameter{name: strings.Join(path, "."), path: path, at: at}
	if r.Command {
		if p.name == "" || strings.ContainsFunc(p.name, unicode.IsControl) || strings.Contains(p.name, "=") {
			at.refuse("%.80q cannot be a parameter's name", p.name)
		}
		if n.blank() && strings.Contains(p.name, ":") {
			at.refuse("%.80q: put a space after the colon", p.name)
		}
		r.checkPasted(p.name, n)
	} else {
		var err error
		if p.trainer, err = params.Lookup(p.name); err != nil {
			at.refuse("%w%s", err, r.unknownParameterHint(p.name, at))
		}
		p.name = p.trainer.Name
	}
	switch {
	case n.blank():
		at.refuse("%s has no value", p.name)
	case n.shape == mapping:
		r.readSpecification(p, n)
	case n.shape == list && (p.trainer == nil || p.name != "wet_points" || n.depth > 2):
		r.readAxis(p, n, nil)
	default:
		p.values = []any{r.check(p, n, n.value())}
	}
	if p.distribution != nil {
		if r.drawn++; r.drawn > maxDrawn {
			at.refuse("a search draws at most %d parameters", maxDrawn)
		}
	}
	return p
}

func (r *reader) unknownParameterHint(name string, at place) string {
	_, slip := spelling.Slip(name, params.Names())
	key, isKey := spelling.Match(name, topLevelKeys)
	switch {
	case strings.Contains(name, ":"):
		return " Put a space after the colon"
	case isKey:
		return " (" + key + " is a top-level key: write it without indentation)"
	case slip:
		return ""
	case at.line == 0:
		return spelling.Hint(name, topLevelKeys)
	}
	return noProgramHint
}

const noProgramHint = " (the file names no `program:`, so it is for the built-in trainer)"

// readAxis reads a list of values, of which equal ones count once.
func (r *reader) readAxis(p *parameter, n *node, weights []float64) {
	if n.shape != list {
		n.refuse("the values of %s must be a list, such as [1, 2], not %s", p.name, n.shown())
	}
	if len(n.items) == 0 {
		n.refuse("%s is an empty axis: it needs at least one value", p.name)
	}
	r.countListed(p, float64(len(n.items)))
	index := make(map[string]int, len(n.items))
	var merged []float64
	for i, value := range n.values() {
		if n.items[i].blank() {
			n.items[i].refuse("%s has an empty item; write null if that is meant", p.name)
		}
		value = r.check(p, n.items[i], value)
		key := literal.Key(value)
		j, repeated := index[key]
		if !repeated {
			j, index[key] = len(p.values), len(p.values)
			p.values = append(p.values, value)
		}
		if weights != nil && repeated {
			merged[j] += weights[i]
		} else if weights != nil {
			merged = append(merged, weights[i])
		}
	}
	if r.Searching() && p.varies() {
		p.distribution = search.NewChoice(p.values, merged)
	}
}

// countListed bounds the work of writing out ranges, before the sweep's size is known.
func (r *reader) countListed(p *parameter, values float64) {
	if values > MaxTrials || r.listed > 2*MaxTrials {
		p.at.refuse("with %s the sweep has more than the 1,000,000 trials allowed; draw from it with `method: random` and a run_cap", p.name)
	}
	r.listed += int(values)
}

// check gives a value of the trainer's in its proper form. A program's parameters take any value.
func (r *reader) check(p *parameter, n *node, value any) any {
	if p.trainer == nil {
		return value
	}
	parsed, err := p.trainer.Parse(value)
	if err != nil {
		hint := ""
		if _, isText := value.(string); isText && strings.Contains(n.text, ",") {
			hint = "; a list is written in brackets, and a fraction with a point: [0.5, 0.9]"
		}
		n.refuse("%w%s", err, hint)
	}
	if p.name == "init" && parsed != "" {
		path := n.path(parsed.(string))
		r.places[initPrefix+path] = n.place
		return path
	}
	return parsed
}

// initPrefix marks the keys of Sweep.places that are files of starting weights.
const initPrefix = "init "

// nest puts a dotted name that was written outside its group, in a row or a --set, into that group.
func (r *reader) nest(p *parameter) {
	if r.groups[p.name] != nil {
		p.at.refuse("%s is a group of parameters; set one of them, as %[1]s.NAME", p.name)
	}
	for end := len(p.name); end > 0; {
		end = strings.LastIndexByte(p.name[:end], '.')
		if group := r.groups[p.name[:max(end, 0)]]; group != nil {
			p.path = append(slices.Clone(group), p.name[end+1:])
			return
		}
	}
}
