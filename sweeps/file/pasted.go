package file

import (
	"cmp"
	"regexp"
	"strings"

	"ablate/sweeps/syntax"
)

var (
	// foreignAxis matches how Hydra, Ray Tune, Optuna, Hyperopt, NumPy and plain Python write an axis or a range.
	foreignAxis = regexp.MustCompile(`(^~?|\( *|\blog, *| in )((\w+\.)*(tune|hp|trial|np|numpy|stats)\.[\w.]+|` +
		`(\w+\.)*(choices?|range|interval|glob|sort|shuffle|grid_search|arange|(lin|log|geom)space|q?(log_?)?uniform|q?(log)?randint)) ?\(|^tag\(log`)
	commaList = regexp.MustCompile(`^[^\s,()\[\]{}]+( *, *[^\s,()\[\]{}]+)+,?$`)
)

// checkPasted keeps another tool's axis from running as one trial with a text for its value.
func (r *reader) checkPasted(name string, n *syntax.Node) {
	const quotes = "If it is meant as text, put it in quotes"
	if n.Bare && commaList.MatchString(n.Text) {
		r.RefuseIfNew(n.Place, "%s would be the one text %s; an axis is written in brackets: [%.80s]. %s", name, n.Shown(), n.Text, quotes)
	}
	values := cmp.Or(n.Get("value"), n.Get("values"), n).Each()
	for _, value := range values {
		if !strings.Contains(value.Text, "(") || !foreignAxis.MatchString(value.Text) {
			continue
		}
		const forms = "an axis is written [1, 2], and a range {min: 1, max: 2}"
		cut := strings.Count(value.Text, "(") != strings.Count(value.Text, ")") // by a comma, inside [ ]
		if value.Bare && (len(values) == 1 || cut) {
			r.RefuseIfNew(value.Place, "%s would be the text %s; %s. %s", name, value.Shown(), forms, quotes)
		} else {
			r.Notice(value.Place, "%s gets the text %s; %s", name, value.Shown(), forms)
		}
		return
	}
}
