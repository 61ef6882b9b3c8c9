package report

import (
	"encoding/json"

	"ablate/internal/protocol"
)

// mostSeries keeps Counters small enough to go with each checkpoint. Further names follow those beside them.
const mostSeries = 500

// Counters turns the steps that a program gives into those that are stored. Each name has its own, since one may
// count batches and another epochs. When a name's steps start again, they are shifted to follow its last.
type Counters struct {
	Step   int64 // of the latest report, as stored
	Given  int64 // and as the program gave it
	Series map[string]*series

	Loggers *Counters        `json:",omitempty"` // for the names that a script gives to its loggers
	Counts  map[string]int64 `json:",omitempty"` // the next step of each counter that numbers such calls
}

// OfLoggers returns Loggers, which it makes if need be.
func (c *Counters) OfLoggers() *Counters {
	if c.Loggers == nil {
		c.Loggers = &Counters{}
	}
	return c.Loggers
}

// Count notes the step that a counter has given.
func (c *Counters) Count(counter string, step int64) {
	if c.Counts == nil {
		c.Counts = map[string]int64{}
	}
	if c.Counts[counter] > 0 || len(c.Counts) < mostSeries {
		c.Counts[counter] = step + 1
	}
}

// series is one pass of a name's steps, as the program gave them.
type series struct {
	First, Last, Stride int64
	Shift               int64   `json:",omitempty"`
	Before              *series `json:",omitempty"` // the pass before
	Unordered           bool    `json:",omitempty"` // it has several sources, such as ranks, so a step back is no new start
}

// Resume returns the counters that Save gave at a checkpoint. Without them, the checkpoint's step is all that is known.
func Resume(saved string, step int64) (c Counters) {
	if json.Unmarshal([]byte(saved), &c) != nil {
		return Counters{Step: step, Given: step}
	}
	return c
}

// Save returns what Resume needs.
func (c *Counters) Save() string {
	saved, _ := json.Marshal(c) // numbers and names always marshal
	return string(saved)
}

// Place sets Step to that of a report. The moves must be made before it is stored.
func (c *Counters) Place(r Report) (moves []protocol.Move) {
	names := r.Names()
	given, shift := r.Step, c.Step-c.Given
	switch {
	case given == NoStep && len(r.Metrics) == 0:
		return nil
	case given == NoStep:
		given = c.Given + 1
		for _, name := range names {
			if s := c.Series[name]; s != nil {
				given = max(given, s.stored()+1-shift)
			}
		}
	case len(names) > 0 || given < c.Given:
		shift, moves = c.shift(given, names)
	}
	c.Step, c.Given = given+shift, given
	for _, name := range names {
		c.advance(name, given, shift)
	}
	return moves
}

// shift is the same for all the names of a report, so that they stay at one step.
func (c *Counters) shift(given int64, names []string) (shift int64, moves []protocol.Move) {
	for _, name := range names {
		if s := c.Series[name]; s != nil && s.Before != nil && s.returns(given) {
			moves = append(moves, protocol.Move{Name: name, After: s.Before.stored(), By: s.Shift - s.Before.Shift})
			*s = *s.Before
			s.Unordered, shift = true, s.Shift
		}
	}
	if moves != nil {
		return shift, moves
	}
	for _, name := range names {
		switch s := c.Series[name]; {
		case given == c.Given && (s == nil || given <= s.Last && c.Step > s.stored() && !s.Unordered):
			shift = max(shift, c.Step-c.Given) // it goes with the report before, as a validation does with its batch
		case s == nil:
		case s.restarts(given) && given == 0:
			shift = max(shift, s.stored()+1)
		case s.restarts(given):
			shift = max(shift, s.stored())
		default:
			shift = max(shift, s.Shift)
		}
	}
	return shift, nil
}

func (c *Counters) advance(name string, given, shift int64) {
	switch s := c.Series[name]; {
	case s == nil && len(c.Series) < mostSeries:
		if c.Series == nil {
			c.Series = map[string]*series{}
		}
		c.Series[name] = &series{First: given, Last: given, Stride: max(given, 1), Shift: shift}
	case s == nil:
	case shift != s.Shift:
		before := *s
		before.Before = nil
		*s = series{First: given, Last: given, Stride: s.Stride, Shift: shift, Before: &before}
	case given > s.Last:
		s.Last, s.Stride = given, given-s.Last
	}
}

func (s *series) stored() int64 { return s.Last + s.Shift }

// restarts reports whether a step goes back to about the start. One that goes back a little is repeated.
func (s *series) restarts(given int64) bool {
	return !s.Unordered && given < s.Last && (given <= max(s.First, 1) || 4*(given-s.First) < s.Last-s.First)
}

// returns reports whether a step jumps to just where the pass before left off, which then had not ended.
func (s *series) returns(given int64) bool {
	b := s.Before
	return s.Shift > b.Shift && given == b.Last+b.Stride && 2*s.Last < b.First+b.Last
}
