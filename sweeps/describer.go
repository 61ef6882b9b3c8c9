package sweeps

// Describer tells readers of results what a workload's parameters, metrics and data mean.
// A workload that has figures of its own also implements plot.Illustrator.
type Describer interface {
	Conventions() Conventions
}

// Conventions are what tables and figures assume of a workload's trials. Any may be left out.
type Conventions struct {
	// Metrics picks those shown by default, given each trial's parameters.
	// If it is nil, all are shown, first those whose better direction is known.
	Metrics      func(trials []map[string]any) []string
	TrainingLoss string         // is drawn beside them, and stands in for them until one is reported
	Decimals     map[string]int // by the last part of a metric's name
	FirstMedium  string         // the picture or sound that is shown before the others

	// Unused reports whether a parameter that a trial lacks just has no effect in it.
	// If it is nil, lacking a parameter counts as one of its values.
	Unused func(parameter string) bool
	// Implied has the values that trials leave out of their parameters, so that older trials keep their ids.
	Implied map[string]any
	// Dependent is a parameter whose default follows from the others, and Default gives that default.
	Dependent string
	Default   func(trial map[string]any) any
	// LooseSpelling lets a condition spell a parameter's value loosely, which is safe if the values are a fixed set of words.
	LooseSpelling bool

	// Synthetic says which of the data in a manifest is made up, such as "synthetic images".
	Synthetic func(manifest []byte) (string, error)

	// Void says why a trial that ended with these values is no result, such as "blew up". It is empty for any other.
	Void func(step int64, metrics map[string]float64) string

	SeedAdvice  string // what to do when all seeds give the same results
	MayEndShort bool   // a trial can succeed without reaching its last step
	CommandLine bool   // lists of trials have a column for it
}
