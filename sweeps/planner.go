package sweeps

import (
	"context"

	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Planner knows a workload's sweep files.
type Planner interface {
	Rules() *Rules
	// Fit says whether a file is the workload's, from its top-level keys and its parameters' names. The best fit takes it.
	Fit(top map[string]*syntax.Node, parameters map[string]bool) Fit
	// Setup begins the workload's part of a sweep that is about to be read.
	Setup(*Sweep) Setup
}

// Fit is how surely a file is meant for a workload.
type Fit int

// The fits, worst first.
const (
	Unfit Fit = iota
	Possible
	Likely
	Named // by a key that selects it
)

// Rules is what holds for all sweeps of a workload.
type Rules struct {
	Title    string            // for messages: "a program"
	Keys     []Key             // its own
	Builtins map[string]string // the sweep files that come with it, by name
	OwnCode  bool              // it runs the user's code: a snapshot is stored, and each trial has a folder
	OneGPU   bool

	Parameters  []string // nil takes any, nested ones too, and needs none of the next five
	Lookup      func(name string) (Type, error)
	ListDepth   map[string]int // of parameters whose one value is a list: only a deeper list is an axis
	Length      string         // the parameter by which a trial is a longer one of its lineage
	Incidental  []string       // those that make no difference from a published study
	UnknownHint string         // ends the error for an unknown parameter or metric

	Metrics []string // nil takes any, and needs no Goal
	Metric  Metric   // the default, if any
	Goal    func(metric string) string
}

// Key is a top-level key of a sweep file.
type Key struct {
	Name      string
	Misplaced string // the error, after the name, in a file of another workload
	Selects   bool   // it names its workload
	Yields    bool   // where another key selects a workload, --set takes this name for a parameter
	Indented  bool   // with nothing under it, it is a mistake
	Dotted    bool   // --set NAME.KEY sets one of its keys
	Path      bool   // in --set it is a path from the folder where that was typed
	Later     bool   // 0.2.0 took it for a parameter in --set, and passed over it if it held anchors
}

// Type gives a parameter's value in its proper form, or says what is wrong with it.
type Type interface {
	Parse(value any) (any, error)
}

// Setup is a workload's part of one sweep. Plain has a default for each method.
type Setup interface {
	// Check gives a value that is written at n in its proper form, or refuses it there.
	Check(p *Parameter, value any, n *syntax.Node) any
	// ReadKeys reads the workload's own keys, after the rows have been read.
	ReadKeys(top map[string]*syntax.Node)
	// WriteKeys gives those keys for a new sweep file.
	WriteKeys() literal.Map
	// Facts points to a struct of what Prepare has found. It is stored with the sweep, as JSON.
	Facts() any

	// Prepare looks at the files that the sweep names. Data is nil if it has none.
	Prepare(context.Context, Preparation) (Data, error)
	// Default describes the value of a parameter that the file does not set.
	Default(name string) (any, bool)
	// Value is what a trial gets for a parameter that has a Type, whether the file sets it or not.
	Value(c Combination, seed int64, of *Parameter) any
	// Identify fills in the Params, identities and Steps of a trial that has its Seed, or says why it cannot run.
	Identify(*Trial, Combination) *Conflict
	// Review refuses planned trials, or adds notices about them.
	Review(trials, preview []Trial) error
	// Runnable refuses a sweep that can be planned but not run.
	Runnable() error
	// Changes says how the Facts differ from those of a stored sweep of the same workload.
	Changes(*Stored) []string
	// MayOmit reports whether Params leaves a parameter out when it has no effect.
	MayOmit(name string) bool
	// Estimate is the time that a trial's last steps would take on this machine.
	Estimate(t Trial, steps int) (seconds float64, err error)

	// Workdir is where the user's code starts, or "".
	Workdir() string
	// PassesSeed reports whether the seed is known to reach the trials.
	PassesSeed() bool
	// Version and Line are recorded with each attempt: the workload's version, and the trial's command line. Either may be "".
	Version() string
	Line(Trial) string
	// Inherits says which of a shorter trial's reports a trial keeps when it goes on from there. It is nil if it cannot go on.
	Inherits(params []byte) func(step int64, metric string) bool
}

// Preparation is what Setup.Prepare may use.
type Preparation struct {
	Dir         string       // where the request was typed
	Cache       string       // a folder, or ""
	Notify      func(string) // may be nil
	RefreshData bool

	Stored   *Stored // the sweep of this name, if it has the same workload
	SameFile bool    // it was stored from this file
	Before   *Sweep  // its file as it was then, for a workload with OwnCode
}

// Data is what a sweep's trials read. It is stored as JSON.
type Data interface {
	Fingerprint() string
	Describe() string
	// Synthetic names the parts that are generated.
	Synthetic() []string
}
