package sweeps

import (
	"encoding/json"
	"fmt"

	"ablate/internal/usage"
)

// A sweep that 0.2.0 stored stays in firstFormat, and keeps the rules under which it began.
const firstFormat, definitionFormat = 1, 2

// Definition is a stored sweep. With the workload's Facts, which are further keys of the same JSON object,
// it holds all that the sweep's trials follow from.
type Definition struct {
	Format  int       `json:"format"`
	Summary Summary   `json:"summary"`
	Source  Source    `json:"source"`
	Lessons []Outcome `json:"lessons,omitempty"`
}

// Definition is the sweep as JSON, to be stored. file.Open gives the sweep back, and Describe its summary.
func (s *Sweep) Definition() []byte {
	format := definitionFormat
	if s.Source.Old != nil {
		format = firstFormat
	}
	text, _ := json.Marshal(Definition{format, s.Summary, s.Source, s.Lessons}) // its floats are finite
	if facts, _ := json.Marshal(s.Setup.Facts()); len(facts) > len("{}") {
		text = append(append(text[:len(text)-1], ','), facts[1:]...)
	}
	return text
}

// DecodeDefinition reads a stored sweep, but not the text of its file.
func DecodeDefinition(text []byte) (Definition, error) {
	var d Definition
	err := json.Unmarshal(text, &d)
	switch {
	case d.Format > definitionFormat:
		return d, usage.Errorf("the sweep was stored by a newer ablate (format %d; this one reads %d): upgrade to use it", d.Format, definitionFormat)
	case err != nil:
		return d, fmt.Errorf("reading the stored sweep: %w", err)
	case d.Format == firstFormat:
		d.Source.Old = &d.Summary
	}
	d.Source.Accepted = true
	for i := range d.Source.Settings {
		d.Source.Settings[i].Kept = true
	}
	return d, nil
}

// Describe reads the summary of a stored sweep.
func Describe(definition []byte) (Summary, error) {
	d, err := DecodeDefinition(definition)
	return d.Summary, err
}

// Stored is a sweep as it was last run.
type Stored struct {
	Definition []byte
	Data       []byte        // its Data as JSON, if it has any
	Trials     []StoredTrial // in order
	Active     bool          // it has trials to run, and is not paused
}

// StoredTrial is a trial in a stored sweep's table.
type StoredTrial struct {
	ID       string
	Params   json.RawMessage
	Draw     json.RawMessage
	Finished bool // it has a result: done, or stopped early
	Begun    bool // it is running, or has reports or checkpoints
}
