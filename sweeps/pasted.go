package sweeps

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// foreignAxis matches how Hydra, Ray Tune, Optuna, Hyperopt, NumPy and plain Python write an axis or a range.
	foreignAxis = regexp.MustCompile(`(^~?|\( *|\blog, *| in )((\w+\.)*(tune|hp|trial|np|numpy|stats)\.[\w.]+|` +
		`(\w+\.)*(choices?|range|interval|glob|sort|shuffle|grid_search|arange|(lin|log|geom)space|q?(log_?)?uniform|q?(log)?randint)) ?\(|^tag\(log`)
	commaList = regexp.MustCompile(`^[^\s,()\[\]{}]+( *, *[^\s,()\[\]{}]+)+,?$`)
)

// checkPasted keeps another tool's axis from running as one trial with a text for its value.
func (r *reader) checkPasted(name string, n *node) {
	const quotes = "If it is meant as text, put it in quotes"
	if n.bare && commaList.MatchString(n.text) {
		r.object(n.place, "%s would be the one text %s; an axis is written in brackets: [%.80s]. %s", name, n.shown(), n.text, quotes)
	}
	values := cmp.Or(n.get("value"), n.get("values"), n).each()
	for _, value := range values {
		if !strings.Contains(value.text, "(") || !foreignAxis.MatchString(value.text) {
			continue
		}
		const forms = "an axis is written [1, 2], and a range {min: 1, max: 2}"
		cut := strings.Count(value.text, "(") != strings.Count(value.text, ")") // by a comma, inside [ ]
		if value.bare && (len(values) == 1 || cut) {
			r.object(value.place, "%s would be the text %s; %s. %s", name, value.shown(), forms, quotes)
		} else {
			r.notice(value.place, "%s gets the text %s; %s", name, value.shown(), forms)
		}
		return
	}
}
