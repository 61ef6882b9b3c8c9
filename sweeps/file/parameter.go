package file

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/search"
	"ablate/sweeps/syntax"
)

const maxDrawn = 1000

// readParameters flattens a mapping of parameters and groups of nested ones.
func (r *reader) readParameters(keys, items []*syntax.Node, outer []string) (parameters []*sweeps.Parameter) {
	seen := make(map[string]bool, len(keys))
	for i, key := range keys {
		if key.Failed() {
			return nil
		}
		var found []*sweeps.Parameter
		if path := append(slices.Clone(outer), key.Text); r.rules.Parameters == nil && items[i].Get("parameters") != nil {
			nested := items[i].Fields("the group "+key.Text, "parameters", "when")["parameters"]
			nested.MustMap(key.Text + ".parameters")
			r.Groups[strings.Join(path, ".")] = path
			found = r.readParameters(nested.Keys, nested.Items, path)
		} else if name := r.properName(strings.Join(path, ".")); r.replaced[name] {
			found = []*sweeps.Parameter{{Name: name, At: key.Place}} // it only keeps the place for the --set
		} else {
			found = []*sweeps.Parameter{r.readParameter(path, key.Place, items[i])}
		}
		when := r.readWhen(items[i].Get("when"), strings.Join(outer, "."))
		for _, p := range found {
			p.When = append(p.When, when...)
			if seen[p.Name] {
				p.At.Refuse("duplicate parameter %s", p.Name)
			}
			seen[p.Name] = true
		}
		parameters = append(parameters, found...)
	}
	return parameters
}

func (r *reader) properName(name string) string {
	known, _ := spelling.Match(name, r.rules.Parameters)
	return cmp.Or(known, name)
}

func (r *reader) readParameter(path []string, at syntax.Place, n *syntax.Node) *sweeps.Parameter {
	p := &sweeps.Parameter{Name: strings.Join(path, "."), Path: path, At: at}
	if r.rules.Parameters == nil {
		if p.Name == "" || strings.ContainsFunc(p.Name, unicode.IsControl) || strings.Contains(p.Name, "=") {
			at.Refuse("%.80q cannot be a parameter's name", p.Name)
		}
		if n.Blank() && strings.Contains(p.Name, ":") {
			at.Refuse("%.80q: put a space after the colon", p.Name)
		}
		r.checkPasted(p.Name, n)
	} else {
		var err error
		if p.Type, err = r.rules.Lookup(p.Name); err != nil {
			at.Refuse("%w%s", err, r.unknownParameterHint(p.Name, at))
			return p
		}
		p.Name = r.properName(p.Name)
	}
	switch {
	case n.Blank():
		at.Refuse("%s has no value", p.Name)
	case n.Shape == syntax.Mapping:
		r.readSpecification(p, n)
	case n.Shape == syntax.List && (r.rules.ListDepth[p.Name] == 0 || n.Depth > r.rules.ListDepth[p.Name]):
		r.readAxis(p, n, nil)
	default:
		p.Values = []any{r.Setup.Check(p, n.Value(), n)}
	}
	if p.Distribution != nil {
		if r.drawn++; r.drawn > maxDrawn {
			at.Refuse("a search draws at most %d parameters", maxDrawn)
		}
	}
	return p
}

func (r *reader) unknownParameterHint(name string, at syntax.Place) string {
	_, slip := spelling.Slip(name, r.rules.Parameters)
	hinted := spelling.Hint(name, r.rules.Parameters) != ""
	key, isKey := spelling.Match(name, r.keys.names())
	switch {
	case strings.Contains(name, ":"):
		return " Put a space after the colon"
	case isKey:
		return " (" + key + " is a top-level key: write it without indentation)"
	case slip, hinted && at.Line == 0:
		return ""
	case at.Line == 0:
		return spelling.Hint(name, r.keys.names())
	}
	return r.rules.UnknownHint
}

// readAxis reads a list of values, of which equal ones count once.
func (r *reader) readAxis(p *sweeps.Parameter, n *syntax.Node, weights []float64) {
	if n.Shape != syntax.List {
		n.Refuse("the values of %s must be a list, such as [1, 2], not %s", p.Name, n.Shown())
	}
	if len(n.Items) == 0 {
		n.Refuse("%s is an empty axis: it needs at least one value", p.Name)
	}
	if r.countListed(p, float64(len(n.Items))); n.Failed() {
		return
	}
	index := make(map[string]int, len(n.Items))
	var merged []float64
	for i, value := range n.Values() {
		if n.Items[i].Blank() {
			n.Items[i].Refuse("%s has an empty item; write null if that is meant", p.Name)
		}
		value = r.Setup.Check(p, value, n.Items[i])
		key := literal.Key(value)
		j, repeated := index[key]
		if !repeated {
			j, index[key] = len(p.Values), len(p.Values)
			p.Values = append(p.Values, value)
		}
		if weights != nil && repeated {
			merged[j] += weights[i]
		} else if weights != nil {
			merged = append(merged, weights[i])
		}
	}
	if r.Searching() && p.Varies() {
		p.Distribution = search.NewChoice(p.Values, merged)
	}
}

// countListed bounds the work of writing out ranges, before the sweep's size is known.
func (r *reader) countListed(p *sweeps.Parameter, values float64) {
	if values > sweeps.MaxTrials || r.listed > 2*sweeps.MaxTrials {
		p.At.Refuse("with %s the sweep has more than the 1,000,000 trials allowed; draw from it with `method: random` and a run_cap", p.Name)
	}
	r.listed += int(values)
}

// nest puts a dotted name that was written outside its group, in a row or a --set, into that group.
func (r *reader) nest(p *sweeps.Parameter) {
	if r.Groups[p.Name] != nil {
		p.At.Refuse("%s is a group of parameters; set one of them, as %[1]s.NAME", p.Name)
	}
	for end := len(p.Name); end > 0; {
		end = strings.LastIndexByte(p.Name[:end], '.')
		if group := r.Groups[p.Name[:max(end, 0)]]; group != nil {
			p.Path = append(slices.Clone(group), p.Name[end+1:])
			return
		}
	}
}
