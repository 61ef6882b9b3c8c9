// Package sweeps says what a sweep, a trial and a workload are. Below it, file reads a sweep, plan lists its trials,
// and search draws them and stops them early. None of them stores anything.
package sweeps

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"ablate/internal/slots"
	"ablate/sweeps/syntax"
)

// MaxTrials is the size of the largest sweep.
const MaxTrials = 1_000_000

// MaxPlanSize bounds the parameters of all trials together, in bytes.
const MaxPlanSize = 1 << 30

// Summary is what readers of results need to know of a sweep.
type Summary struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Method      string `json:"method"` // grid, random, sobol or bayes
	Metric      Metric `json:"metric"`
	Command     bool   `json:"command"`            // Rules.OwnCode, under the name that it is stored by
	Kind        string `json:"workload,omitempty"` // see WorkloadName

	Objectives  []Metric     `json:"objectives,omitempty"` // those after Metric
	Constraints []Constraint `json:"constraints,omitempty"`
	Conditional []string     `json:"conditional,omitempty"` // the parameters that have a `when`

	Parameters []string `json:"parameters"`        // in the order written; nested ones have dotted names
	Columns    []string `json:"columns,omitempty"` // the parameters and metrics that its table shows
	Sort       string   `json:"sort,omitempty"`    // the column by which its table is ranked, best first
	Labelled   bool     `json:"labelled"`          // its rows have labels
	Set        []string `json:"set,omitempty"`     // each as key=value

	Published *Published `json:"published,omitempty"`
	Baseline  string     `json:"baseline,omitempty"` // the full model's label, if it has ablations
	Table     Table      `json:"table,omitzero"`
}

// Metric is what a sweep is judged by. Name is empty if the file names none, and its workload has no default.
type Metric struct {
	Name    string   `json:"name"`
	Goal    string   `json:"goal"` // minimize or maximize
	Target  *float64 `json:"target,omitempty"`
	Impute  string   `json:"impute,omitempty"`  // what a failed trial counts as: worst, best, latest or a number
	Summary string   `json:"summary,omitempty"` // the value that scores a trial: last or best. If empty, the program may say
}

// Published describes the study whose values a sweep's rows carry.
type Published struct {
	Source      string   `json:"source,omitempty"`
	Data        string   `json:"data,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	Differences []string `json:"differences,omitempty"` // such as "image_size 64 (published: 256)"
}

// Sweep is a sweep file with its --set values applied.
type Sweep struct {
	Summary
	RunCap  int           // most trials; 0 for no limit
	Dir     string        // the file's folder
	Timeout time.Duration // of an attempt; 0 for none
	Retries int           // further attempts after a failure
	GPUOnly bool
	slots.Need

	Workload Workload
	Setup    Setup // the workload's own part

	Source  Source
	Places  map[string]syntax.Place // of the top-level keys, for later errors
	Notices []string

	Rows         []*Row              // at least one
	RowChoices   []Setting           // the --set values that only keep some of the file's rows
	Groups       map[string][]string // by dotted name, the keys that lead to each group of nested parameters
	NewOverrides bool                // a --set of a parameter is not one kept from an earlier run
	MeantMetric  string              // another workload's metric, if this sweep's looks like a slip for it
	Seeds        []int64
	Exclusions   Exclusions
	Start        []map[string]any // the configurations that a search runs first, by dotted names
	LearnFrom    []string         // the sweeps that Lessons come from
	Lessons      []Outcome
	SearchSeed   uint64
	Hyperband    *Hyperband
}

// Hyperband is the rule of early_terminate.
type Hyperband struct {
	Rungs   []int // rising numbers of reports of the metric
	Eta     float64
	Strict  bool // compare the value at the rung, not the best so far
	Last    int  // the number of a trial's last report; 0 if the file does not say
	RoundUp bool // of n configurations ⌈n/Eta⌉ go on, as in 0.2.0, not ⌊n/Eta⌋ + 1
}

// Trial is one run of a workload.
type Trial struct {
	ID     string
	Label  string          // its row's label, or else the values that vary; seeds share it
	Title  string          // tells it from the sweep's other trials
	Params json.RawMessage // an object
	Seed   int64

	Configuration string // the identity without the seed
	Lineage       string // the identity without the length, if a longer trial can go on from a shorter one
	Steps         int    // 0 if they are not known ahead
	Init          string // the SHA-256 of the starting weights, if any

	Published json.RawMessage // an object of numbers or text by metric, or nil
	Draw      json.RawMessage // the point that a search drew, or nil. It is stored to be handed back
}

// Searching reports whether trials are drawn, not listed by a grid.
func (s *Sweep) Searching() bool { return s.Method != "grid" }

// Steered reports whether what runs depends on what has run, which takes a Searcher.
func (s *Sweep) Steered() bool { return s.DrawsLate() || s.Hyperband != nil || s.Metric.Target != nil }

// DrawsLate reports whether trials are drawn while the sweep runs. It is false for a search whose trials are all known ahead.
func (s *Sweep) DrawsLate() bool {
	return s.Searching() && (s.Method == "bayes" || s.RunCap == 0 || s.Metric.Target != nil)
}

// Outlook says what may come after the trials that are known ahead, and what may cut them short.
func (s *Sweep) Outlook(known int) string {
	var sentences []string
	basis := ""
	if s.Method == "bayes" {
		basis = " from their results"
	}
	if s.DrawsLate() && s.RunCap == 0 {
		sentences = append(sentences, fmt.Sprintf("These are the first draws; the search draws more%s until it is stopped or has none left.", basis))
	} else if s.DrawsLate() && known+max(len(s.Seeds), 1) <= s.RunCap {
		sentences = append(sentences, fmt.Sprintf("These are the first draws; the search draws more%s, up to %d trials.", basis, s.RunCap))
	}
	if s.Metric.Target != nil {
		sentences = append(sentences, fmt.Sprintf("The sweep ends once %s reaches %g.", s.Metric.Name, *s.Metric.Target))
	}
	if h := s.Hyperband; h != nil {
		rungs := strings.ReplaceAll(strings.Trim(fmt.Sprint(h.Rungs[:min(len(h.Rungs), 4)]), "[]"), " ", ", ")
		if len(h.Rungs) > 4 {
			rungs += ", …"
		}
		sentences = append(sentences, fmt.Sprintf("Trials may be stopped at report %s of %s.", rungs, s.Metric.Name))
	}
	return strings.Join(sentences, " ")
}

// PlaceOf is that of the first of keys that the file has.
func (s *Sweep) PlaceOf(keys ...string) syntax.Place {
	for _, key := range keys {
		if at, ok := s.Places[key]; ok {
			return at
		}
	}
	return syntax.Place{Origin: s.Source.Name()}
}

// Notice adds a warning for the user.
func (s *Sweep) Notice(at syntax.Place, format string, args ...any) {
	s.Notices = append(s.Notices, at.String()+": "+fmt.Sprintf(format, args...))
}

// RefuseIfNew refuses what earlier versions let pass. A stored sweep has to go on, so there it is only a notice.
func (s *Sweep) RefuseIfNew(at syntax.Place, format string, args ...any) {
	if !at.Accepted {
		at.Refuse(format, args...)
	}
	s.Notice(at, format, args...)
}
