package sweeps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/trainer/params"
)

// reader turns a sweep file into a Sweep. Its methods refuse the first mistake that they meet.
type reader struct {
	*Sweep
	start     place
	top       map[string]*node    // the file's keys, with --set applied
	unknown   node                // its other keys, as a mapping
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
	r.checkUnknownKeys()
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
		if path == nil || src.old != nil && slices.Contains(laterKeys, s.Key) && slices.Contains(src.old.Parameters, s.Key) {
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

func (s *Sweep) notice(at place, format string, args ...any) {
	s.notices = append(s.notices, at.String()+": "+fmt.Sprintf(format, args...))
}

// object refuses what earlier versions let pass. A stored sweep has to go on, so there it is a notice.
func (s *Sweep) object(at place, format string, args ...any) {
	if !at.accepted {
		at.refuse(format, args...)
	}
	s.notice(at, format, args...)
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
// is for one all the same if its metric is not the trainer's, or none of its parameters is, slips aside.
func (r *reader) isCommand() bool {
	if r.top["program"] != nil || r.top["command"] != nil {
		return true
	}
	own, foreign := false, false
	for name := range r.names {
		if _, err := params.Lookup(name); err == nil {
			own = true
		} else if _, slip := spelling.Slip(name, append(params.Names(), "label", "published")); !slip {
			foreign = true
		}
	}
	metric := cmp.Or(r.top["metric"].get("name"), r.top["metric"])
	if metric != nil && metric.text != "" && metric.line > 0 {
		_, known := spelling.Match(metric.text, trainerMetrics)
		_, slip := spelling.Typo(metric.text, trainerMetrics)
		if slip = slip && !foreign && strings.Contains(metric.text, "/"); !known && !slip { // val_loss is no slip for val/loss
			own, foreign = false, true
		}
	}
	return foreign && !own && r.top["data"] == nil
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
