// Package sweeps says what to run. It reads a sweep file, gives each trial its identity,
// and decides what a search tries next and which trials stop early. It stores nothing.
package sweeps

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps/command"
	"ablate/sweeps/search"
	"ablate/trainer/dataset"
)

// MaxTrials is the size of the largest sweep.
const MaxTrials = 1_000_000

// Summary is what readers of results need to know of a sweep.
type Summary struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Method      string `json:"method"` // grid, random, sobol or bayes
	Metric      Metric `json:"metric"`
	Command     bool   `json:"command"` // it runs a user's program, not the built-in trainer

	Parameters []string `json:"parameters"`        // in the order written; nested ones have dotted names
	Columns    []string `json:"columns,omitempty"` // the parameters and metrics that its table shows
	Sort       string   `json:"sort,omitempty"`    // the column by which its table is ranked, best first
	Labelled   bool     `json:"labelled"`          // its rows have labels
	Set        []string `json:"set,omitempty"`     // each as key=value

	Published *Published `json:"published,omitempty"`
}

// Metric is what a sweep is judged by. Name is empty if the file names none for a program.
type Metric struct {
	Name   string   `json:"name"`
	Goal   string   `json:"goal"` // minimize or maximize
	Target *float64 `json:"target,omitempty"`
	Impute string   `json:"impute,omitempty"` // what a failed trial counts as: worst, best, latest or a number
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
	RunCap  int              // most trials; 0 for no limit
	Dir     string           // the file's folder
	Program *command.Program // nil for the built-in trainer
	Timeout time.Duration    // of an attempt; 0 for none
	Retries int              // further attempts after a failure
	GPUs    int              // reserved for each trial; 0 takes any one slot
	GPUOnly bool

	TrainerVersion int
	Inits          map[string]string // the SHA-256 of each file that init names, by its absolute path

	source     source
	rowChoices []setting // those that only keep some of the file's rows
	data       dataFacts
	folders    dataset.Folders
	places     map[string]place // of top-level keys, data folders and init files, for later errors
	notices    []string

	rows       []*row // at least one
	seeds      []int64
	exclusions exclusions
	searchSeed uint64
	hyperband  *search.Hyperband
}

// Trial is one run of the trainer or of a program.
type Trial struct {
	ID     string
	Label  string          // its row's label, or else the values that vary; seeds share it
	Title  string          // tells it from the sweep's other trials
	Params json.RawMessage // an object; the trainer's has all parameters with an effect, seed included
	Seed   int64

	Configuration string // the identity without the seed
	Lineage       string // the identity without epochs: a longer trial can go on from a shorter one. "" for a program
	Steps         int    // 0 for a program
	Init          string // the SHA-256 of the starting weights, if any

	Published json.RawMessage // an object of numbers or text by metric, or nil
	Draw      json.RawMessage // the point that a search drew, or nil. It is stored to be handed back
}

// Runnable refuses a sweep that can be planned, but names no program to run.
func (s *Sweep) Runnable() error {
	if s.Program != nil && len(s.Program.Template) == 0 {
		hint := ""
		if meant, slip := spelling.Typo(s.Metric.Name, trainerMetrics); slip && meant != s.Metric.Name {
			hint = " (the built-in trainer's metric is written " + meant + ")"
		}
		return usage.Errorf("%s names no program, and its metric or parameters are not the built-in trainer's: add --set program=FILE%s", s.source.name(), hint)
	}
	return nil
}

// Searching reports whether trials are drawn, not listed by a grid.
func (s *Sweep) Searching() bool { return s.Method != "grid" }

// Steered reports whether what runs depends on what has run, which takes a Searcher.
func (s *Sweep) Steered() bool { return s.drawsLate() || s.hyperband != nil || s.Metric.Target != nil }

// StopsEarly reports whether the sweep has early_terminate.
func (s *Sweep) StopsEarly() bool { return s.hyperband != nil }

// drawsLate is false for a search whose trials are all known ahead.
func (s *Sweep) drawsLate() bool {
	return s.Searching() && (s.Method == "bayes" || s.RunCap == 0 || s.Metric.Target != nil)
}

// Outlook says what may come after the trials that are known ahead, and what may cut them short.
func (s *Sweep) Outlook(known int) string {
	var sentences []string
	basis := ""
	if s.Method == "bayes" {
		basis = " from their results"
	}
	if s.drawsLate() && s.RunCap == 0 {
		sentences = append(sentences, fmt.Sprintf("These are the first draws; the search draws more%s until it is stopped or has none left.", basis))
	} else if s.drawsLate() && known+max(len(s.seeds), 1) <= s.RunCap {
		sentences = append(sentences, fmt.Sprintf("These are the first draws; the search draws more%s, up to %d trials.", basis, s.RunCap))
	}
	if s.Metric.Target != nil {
		sentences = append(sentences, fmt.Sprintf("The sweep ends once %s reaches %g.", s.Metric.Name, *s.Metric.Target))
	}
	if h := s.hyperband; h != nil {
		rungs := strings.ReplaceAll(strings.Trim(fmt.Sprint(h.Rungs[:min(len(h.Rungs), 4)]), "[]"), " ", ", ")
		if len(h.Rungs) > 4 {
			rungs += ", …"
		}
		sentences = append(sentences, fmt.Sprintf("Trials may be stopped at report %s of %s.", rungs, s.Metric.Name))
	}
	return strings.Join(sentences, " ")
}
