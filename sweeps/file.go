package sweeps

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/trainer/params"
)

var topLevelKeys = []string{
	"name", "description", "data", "parameters", "rows", "exclude", "seeds",
	"method", "metric", "run_cap", "search_seed", "early_terminate",
	"program", "command", "patterns", "inputs", "timeout", "retries", "gpus", "gpu_only",
	"columns", "sort", "published",
}

// serviceKeys mean something only to the Weights & Biases service.
var serviceKeys = []string{
	"project", "entity", "apiVersion", "kind", "controller", "job", "image_uri", "scheduler", "launch_scheduler_config",
}

// reader turns a sweep file into a Sweep. Its methods refuse the first mistake that they meet.
type reader struct {
	*Sweep
	start     place
	top       map[string]*node    // the file's keys, with --set applied
	names     map[string]bool     // of the parameters in the file
	overrides []setting           // the settings of parameters
	replaced  map[string]bool     // the names that those set
	groups    map[string][]string // the keys that lead to each group of nested parameters
	listed    int                 // values in axes so far
	drawn     int                 // parameters that a search draws, so far
}

// read checks a sweep and applies its settings. It looks at no file.
func read(src source) (_ *Sweep, err error) {
	defer catch(&err)
	r := newReader(src)
	r.readName()
	r.Command = r.isCommand()
	r.readSearch()
	r.readRows()
	r.readExclusions()
	r.readProgram()
	r.readLimits()
	r.readData()
	r.readTable()
	r.source.Settings = latest(r.source.Settings)
	for _, s := range r.source.Settings {
		r.Set = append(r.Set, s.String())
	}
	return r.Sweep, nil
}

// nameOf is the name under which a sweep is stored.
func nameOf(src *source) (_ string, err error) {
	defer catch(&err)
	src.parse()
	r := newReader(*src)
	r.readName()
	return r.Name, nil
}

func newReader(src source) *reader {
	src.Settings = latest(src.Settings)
	r := &reader{
		Sweep: &Sweep{source: src, Dir: src.Dir, places: map[string]place{}},
		start: src.start(),
		top:   map[string]*node{}, names: map[string]bool{}, groups: map[string][]string{},
	}
	root := src.parse()
	r.source.root = nil // it can be large, and the sweep long-lived
	if root == nil {
		r.start.refuse("the file is empty; a sweep needs `parameters:` or `rows:`")
	}
	root.mustMap("a sweep file")
	r.collectNames("", root.get("parameters"))
	rows := root.get("rows")
	if rows != nil {
		for _, row := range rows.each() {
			r.collectNames("", row)
		}
		delete(r.names, "published")
		if root.get("parameters").get("label") == nil {
			delete(r.names, "label")
		}
	}
	hasProgram := root.get("program") != nil || root.get("command") != nil ||
		slices.ContainsFunc(src.Settings, func(s setting) bool { return s.Key == "program" || s.Key == "command" })
	for _, s := range src.Settings {
		path := s.topLevelPath(r.names, hasProgram)
		if path == nil {
			r.overrides = append(r.overrides, s)
			continue
		}
		value := s.node()
		if path[0] == "rows" && rows != nil && value.isLabels() {
			value, r.rowChoices = rowsLabelled(rows, value), append(r.rowChoices, s)
		}
		root = root.with(path, value)
	}
	r.readKeys(root)
	return r
}

func (r *reader) collectNames(prefix string, n *node) {
	if n == nil {
		return
	}
	for i, key := range n.keys {
		if nested := n.items[i].get("parameters"); nested != nil {
			r.collectNames(prefix+key.text+".", nested)
		} else {
			r.names[prefix+key.text] = true
		}
	}
}

func (r *reader) readKeys(root *node) {
	var unused []string
	for i, key := range root.keys {
		value := root.items[i]
		name, known := spelling.Match(key.text, topLevelKeys)
		_, service := spelling.Match(key.text, serviceKeys)
		_, slip := spelling.Slip(key.text, topLevelKeys)
		_, notParameter := params.Lookup(key.text)
		switch {
		case known && r.top[name] != nil:
			key.refuse("duplicate key %s; it is first set at %s", name, r.places[name])
		case known && value.blank() && slices.Contains([]string{"parameters", "rows", "seeds", "data"}, name):
			key.refuse("%s is empty; what belongs to it goes on the lines below, indented", name)
		case known && !value.null():
			r.top[name], r.places[name] = value, key.place
		case known:
		case service:
			unused = append(unused, key.text)
		case strings.HasPrefix(key.text, "x-"), !slip && notParameter != nil && value.holdsAnchor():
			// It is there for its anchors.
		case notParameter == nil && key.text != "seed":
			key.refuse("unknown key %q; a parameter goes under `parameters:`, indented", key.text)
		case key.text == "seed":
			key.refuse(`unknown key "seed"; did you mean seeds (of the trials) or search_seed (of a search's draws)?`)
		default:
			key.refuse("unknown key %.80q%s", key.text, keyHint(key.text, topLevelKeys))
		}
	}
	if len(unused) > 0 {
		r.notice(place{origin: r.start.origin}, "passed over what only the W&B service uses: %s", strings.Join(unused, ", "))
	}
}

func (n *node) holdsAnchor() bool {
	return n.anchored || slices.ContainsFunc(n.items, func(item *node) bool { return item.anchored })
}

func (s *Sweep) notice(at place, format string, args ...any) {
	s.notices = append(s.notices, at.String()+": "+fmt.Sprintf(format, args...))
}

func (r *reader) readName() {
	r.Name = r.source.defaultName()
	at := r.start
	if n := r.top["name"]; n != nil {
		r.Name, at = strings.TrimSpace(n.word("name")), n.place
	}
	if r.Name == "" || len(r.Name) > 255 || strings.ContainsFunc(r.Name, unicode.IsControl) {
		at.refuse("a sweep's name must be one line of 1 to 255 bytes, not %.80q", r.Name)
	}
	if n := r.top["description"]; n != nil {
		r.Description = strings.TrimSpace(n.word("description"))
	}
}

// isCommand tells a file for a program from one for the built-in trainer. A file that names no program
// is for one all the same if its parameters are not the trainer's, nor all slips for the trainer's.
func (r *reader) isCommand() bool {
	if r.top["program"] != nil || r.top["command"] != nil {
		return true
	}
	foreign := false
	for name := range r.names {
		if _, err := params.Lookup(name); err == nil {
			return false
		}
		if _, slip := spelling.Slip(name, append(params.Names(), "label", "published")); !slip {
			foreign = true
		}
	}
	return foreign && r.top["data"] == nil
}

func (r *reader) readData() {
	n := r.top["data"]
	if n == nil {
		return
	}
	if r.Command {
		r.places["data"].refuse("data is for the built-in trainer; give a program its data as a parameter")
	}
	fields := n.fields("data", "images", "audio", "responses", "val_images", "val_audio", "val_responses")
	for key, folder := range r.folderFields() {
		if value := fields[key]; value != nil && (value.blank() || !value.null()) {
			*folder = value.path(value.word("data." + key))
			r.places["data."+key] = value.place
		}
	}
}

func (s *Sweep) folderFields() map[string]*string {
	f := &s.folders
	return map[string]*string{
		"images": &f.Images, "audio": &f.Audio, "responses": &f.Responses,
		"val_images": &f.ValImages, "val_audio": &f.ValAudio, "val_responses": &f.ValResponses,
	}
}

func (r *reader) readTable() {
	known := append(params.Names(), trainerMetrics...)
	column := func(n *node, what string) string {
		if r.Command {
			return n.word(what)
		}
		name, ok := spelling.Match(n.word(what), known)
		if !ok {
			n.refuse("%s: %s is neither a parameter nor a metric%s", what, n.shown(), spelling.Hint(n.text, known))
		}
		return name
	}
	if n := r.top["columns"]; n != nil {
		for _, item := range n.each() {
			r.Columns = append(r.Columns, column(item, "columns"))
		}
	}
	if n := r.top["sort"]; n != nil {
		r.Sort = column(n, "sort")
	}
	if n := r.top["published"]; n != nil {
		fields := n.fields("published", "source", "data", "notes")
		r.Published = &Published{}
		if n := fields["source"]; n != nil {
			r.Published.Source = n.word("published.source")
		}
		if n := fields["data"]; n != nil {
			r.Published.Data = n.word("published.data")
		}
		if n := fields["notes"]; n != nil {
			r.Published.Notes = n.words("published.notes")
		}
	}
}
