// Package file reads a sweep file and its --set values into a sweeps.Sweep, and writes one.
package file

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// reader turns a sweep file into a Sweep. Its methods refuse the mistakes that they meet, and the first one counts.
type reader struct {
	*sweeps.Sweep
	workloads sweeps.Workloads
	rules     *sweeps.Rules // of its workload, once that is chosen
	keys      keyList
	start     syntax.Place
	top       map[string]*syntax.Node // the file's keys, with --set applied
	unknown   syntax.Node             // its other keys, as a mapping
	names     map[string]bool         // of the parameters in the file
	overrides []sweeps.Setting        // the settings of parameters
	replaced  map[string]bool         // the names that those set
	listed    int                     // values in axes so far
	drawn     int                     // parameters that a search draws, so far
}

// Read checks a sweep and applies its settings. It looks at no file.
func Read(workloads sweeps.Workloads, src sweeps.Source) (*sweeps.Sweep, error) {
	r := newReader(workloads, src)
	for _, step := range []func(){
		r.applySettings, r.readName, r.chooseWorkload, r.checkUnknownKeys, r.readSearch, r.readRows,
		r.checkConditions, r.readStart, r.readExclusions, r.readWorkloadKeys, r.readLimits, r.readTable,
	} {
		if step(); r.start.Failed() {
			return nil, *r.start.Mistake
		}
	}
	r.Source.Root = nil // it can be large, and the sweep long-lived
	r.Source.Settings = sweeps.Latest(r.Source.Settings)
	for _, s := range r.Source.Settings {
		r.Set = append(r.Set, s.String())
	}
	return r.Sweep, nil
}

// Open gives back a stored sweep. It reads no file. If home is given, paths follow a home that has moved.
func Open(workloads sweeps.Workloads, home string, stored []byte) (*sweeps.Sweep, error) {
	d, err := sweeps.DecodeDefinition(stored)
	if err != nil {
		return nil, err
	}
	d.Source.Follow(home)
	s, err := Read(workloads, d.Source)
	if err != nil {
		return nil, err
	}
	s.Summary, s.Lessons = d.Summary, d.Lessons
	return s, json.Unmarshal(stored, s.Setup.Facts())
}

// Name is the name under which a sweep is stored. It leaves the parsed text in src, for Read.
func Name(workloads sweeps.Workloads, src *sweeps.Source) (string, error) {
	r := newReader(workloads, *src)
	if r.applySettings(); !r.start.Failed() {
		r.readName()
	}
	src.Root = r.Source.Root
	return r.Name, *r.start.Mistake
}

func newReader(workloads sweeps.Workloads, src sweeps.Source) *reader {
	src.Settings = sweeps.Latest(src.Settings)
	r := &reader{
		Sweep:     &sweeps.Sweep{Source: src, Dir: src.Dir, Places: map[string]syntax.Place{}, Groups: map[string][]string{}},
		workloads: workloads, keys: keysOf(workloads), top: map[string]*syntax.Node{}, names: map[string]bool{},
	}
	r.start = syntax.Place{Origin: src.Name(), Line: 1, Dir: src.Dir, Accepted: src.Accepted, Mistake: new(error)}
	if src.Root != nil { // its nodes note their mistakes where they did when it was parsed
		r.start.Mistake = src.Root.Mistake
	}
	return r
}

// applySettings fills top from the file, and from the settings that are not of parameters.
func (r *reader) applySettings() {
	src := &r.Source
	if src.Root == nil {
		src.Root = syntax.Parse(src.Text, r.start)
	}
	root := src.Root
	if root == nil {
		r.start.Refuse("the file is empty; a sweep needs `parameters:` or `rows:`")
		return
	}
	root.MustMap("a sweep file")
	root = r.expandAblations(r.fromHydra(root))
	r.collectNames("", root.Get("parameters"))
	rows := root.Get("rows")
	if rows != nil {
		for _, row := range rows.Each() {
			r.collectNames("", row)
		}
		delete(r.names, "published")
		if root.Get("parameters").Get("label") == nil {
			delete(r.names, "label")
		}
	}
	selected := slices.ContainsFunc(r.keys, func(key sweeps.Key) bool {
		return key.Selects && (root.Get(key.Name) != nil || slices.ContainsFunc(src.Settings, func(s sweeps.Setting) bool { return s.Key == key.Name }))
	})
	for _, s := range src.Settings {
		path := r.topLevelPath(s, selected)
		if path == nil || src.Old != nil && r.keys.named(s.Key).Later && slices.Contains(src.Old.Parameters, s.Key) {
			r.overrides, r.NewOverrides = append(r.overrides, s), r.NewOverrides || !s.Kept
			continue
		}
		value := s.Node(r.start.Mistake)
		if path[0] == "ablations" {
			value.Refuse("ablations are set in the file; --set 'rows=[LABEL, …]' chooses among them")
		}
		if path[0] == "rows" && rows != nil && isLabels(value) {
			value, r.RowChoices = rowsLabelled(rows, value), append(r.RowChoices, s)
		}
		root = root.With(path, value)
	}
	r.readKeys(r.withHydraArguments(root))
}

func (r *reader) collectNames(prefix string, n *syntax.Node) {
	if n == nil {
		return
	}
	for i, key := range n.Keys {
		if nested := n.Items[i].Get("parameters"); nested != nil {
			r.collectNames(prefix+key.Text+".", nested)
		} else {
			r.names[prefix+key.Text] = true
		}
	}
}

func (r *reader) readName() {
	r.Name = r.Source.DefaultName()
	at := r.start
	if n := r.top["name"]; n != nil {
		r.Name, at = strings.TrimSpace(n.Word("name")), n.Place
	}
	if r.Name == "" || len(r.Name) > 255 || strings.ContainsFunc(r.Name, unicode.IsControl) {
		at.Refuse("a sweep's name must be one line of 1 to 255 bytes, not %.80q", r.Name)
	}
	r.Description = strings.TrimSpace(r.top["description"].Word("description"))
}

func (r *reader) chooseWorkload() {
	r.SetWorkload(slices.MaxFunc(r.workloads, func(a, b sweeps.Workload) int { return cmp.Compare(a.Fit(r.top, r.names), b.Fit(r.top, r.names)) }))
	r.rules = r.Workload.Rules()
}

func (r *reader) readWorkloadKeys() {
	for _, key := range r.keys {
		if key.Misplaced != "" && r.top[key.Name] != nil && !slices.Contains(r.rules.Keys, key) {
			r.Places[key.Name].Refuse("%s %s", key.Name, key.Misplaced)
		}
	}
	for _, w := range r.workloads {
		if meant, slip := spelling.Typo(r.Metric.Name, w.Rules().Metrics); slip && meant != r.Metric.Name {
			r.MeantMetric = meant
		}
	}
	r.Setup.ReadKeys(r.top)
}
