package sweeps

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"ablate/internal/usage"
)

// A sweep that 0.2.0 stored stays in firstFormat, and keeps the rules under which it began.
const firstFormat, definitionFormat = 1, 2

// definition is a stored sweep. It holds all that the sweep's trials follow from.
type definition struct {
	Format         int               `json:"format"`
	Summary        Summary           `json:"summary"`
	Source         source            `json:"source"`
	Data           dataFacts         `json:"data,omitzero"`
	Inits          map[string]string `json:"inits,omitempty"`
	TrainerVersion int               `json:"trainer_version,omitempty"`
}

// source is a sweep as its user gave it.
type source struct {
	Path       string    `json:"path,omitempty"`    // absolute
	Builtin    string    `json:"builtin,omitempty"` // in place of Path
	Dir        string    `json:"dir"`
	Text       string    `json:"text"`
	Settings   []setting `json:"settings,omitempty"`
	Home       string    `json:"home,omitempty"`        // where it was stored, to find files that have moved with it
	Workdir    string    `json:"workdir,omitempty"`     // where its program was found, from Dir
	NewCommand bool      `json:"new_command,omitempty"` // its command has been edited since 0.2.0 stored it

	typed    string   // the path as it was typed, for messages
	root     *node    // Text, once parsed
	accepted bool     // Text is that of a stored sweep
	old      *Summary // of the stored sweep, if it is in firstFormat
}

func (s source) start() place {
	return place{origin: s.name(), line: 1, dir: s.Dir, accepted: s.accepted}
}

func (s *source) parse() *node {
	if s.root == nil {
		s.root = parseYAML(s.Text, s.start())
	}
	return s.root
}

func (s source) name() string {
	switch {
	case s.Builtin != "":
		return "the built-in sweep " + s.Builtin
	case s.typed != "":
		return s.typed
	}
	return s.Path
}

// defaultName is the sweep's name if the file gives none.
func (s source) defaultName() string {
	if s.Builtin != "" {
		return s.Builtin
	}
	base := filepath.Base(s.Path)
	if stem := base[:len(base)-len(filepath.Ext(base))]; stem != "" {
		return stem
	}
	return base
}

// dataFacts is all that trials depend on in the trainer's data.
type dataFacts struct {
	Fingerprint    string `json:"fingerprint"`
	TrainingImages int    `json:"training_images"`
	Responses      bool   `json:"responses"`
}

// Definition is the sweep as JSON, to be stored. Open gives the sweep back, and Describe its summary.
func (s *Sweep) Definition() []byte {
	format := definitionFormat
	if s.source.old != nil {
		format = firstFormat
	}
	text, _ := json.Marshal(definition{format, s.Summary, s.source, s.data, s.Inits, s.TrainerVersion}) // its one float is finite
	return text
}

func decodeDefinition(text []byte) (definition, error) {
	var d definition
	err := json.Unmarshal(text, &d)
	switch {
	case d.Format > definitionFormat:
		return d, usage.Errorf("the sweep was stored by a newer ablate (format %d; this one reads %d): upgrade to use it", d.Format, definitionFormat)
	case err != nil:
		return d, fmt.Errorf("reading the stored sweep: %w", err)
	case d.Format == firstFormat:
		d.Source.old = &d.Summary
	}
	d.Source.accepted = true
	for i := range d.Source.Settings {
		d.Source.Settings[i].kept = true
	}
	return d, nil
}

// Describe reads the summary of a stored sweep.
func Describe(definition []byte) (Summary, error) {
	d, err := decodeDefinition(definition)
	return d.Summary, err
}

// Open gives back a stored sweep. It reads no file.
func Open(definition []byte) (*Sweep, error) { return OpenIn("", definition) }

// OpenIn is Open with the paths that the sweep has beside a home, which may have moved.
func OpenIn(home string, definition []byte) (*Sweep, error) {
	d, err := decodeDefinition(definition)
	if err != nil {
		return nil, err
	}
	d.Source.follow(home)
	s, err := read(d.Source)
	if err != nil {
		return nil, err
	}
	s.Summary, s.data, s.Inits, s.TrainerVersion = d.Summary, d.Data, d.Inits, d.TrainerVersion
	return s, nil
}

// Text is the sweep file, without the --set values.
func (s *Sweep) Text() string { return s.source.Text }
