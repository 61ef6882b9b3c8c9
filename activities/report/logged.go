package report

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Logged is one call to a logger, as the module in a trial's Python passes it on.
type Logged struct {
	Report         // its Step and Media; its Metrics and Texts are made of Values
	Source  string // the logger
	Rank    int
	Values  map[string]any
	Summary bool   // the values are the trial's results, and no points of a curve
	Counter string // what numbered the call, if the script gave no step

	Settings  map[string]any // that the script resolved, by dotted names
	Best      string         // min or max, if the script asks for that summary of the sweep's metric
	Prints    bool           // the script's source has reports in it too
	GPUMemory int64          // the process's peak, in bytes
}

// ParseLogged passes over the values that cannot be stored: the script did not log them for ablate.
func ParseLogged(line []byte) (l Logged, err error) {
	decoder := json.NewDecoder(bytes.NewReader(quoteNonFinite(line)))
	decoder.UseNumber()
	err = decoder.Decode(&l)
	for _, name := range slices.Sorted(maps.Keys(l.Values)) {
		_ = l.addMetric(name, l.Values[name])
	}
	l.Step = min(max(l.Step, 0), 1<<53)
	return l, err
}

// Names lists what a report has values of.
func (r Report) Names() []string {
	names := slices.AppendSeq(make([]string, 0, 16), maps.Keys(r.Media))
	for _, metric := range r.Metrics {
		names = append(names, metric.Name)
	}
	for _, text := range r.Texts {
		names = append(names, text.Name)
	}
	return names
}

// Without is a report with the values of some names left out.
func (r Report) Without(left func(name string) bool) Report {
	r.Metrics = slices.DeleteFunc(slices.Clone(r.Metrics), func(m Metric) bool { return left(m.Name) })
	r.Texts = slices.DeleteFunc(slices.Clone(r.Texts), func(t Text) bool { return left(t.Name) })
	r.Media = maps.Clone(r.Media)
	maps.DeleteFunc(r.Media, func(name, _ string) bool { return left(name) })
	return r
}
