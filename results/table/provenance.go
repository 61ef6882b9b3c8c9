package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ablate/internal/spelling"
	"ablate/results"
	"ablate/results/tabular"
)

// origin is one part of a trial's provenance.
type origin struct {
	name   string
	of     func(*results.Trial) string
	digits int  // people see so many of a fingerprint
	vital  bool // rows that differ in it always show it
}

var origins = []origin{
	{"version", func(t *results.Trial) string { return t.Version }, 0, true},
	{"code", func(t *results.Trial) string { return t.Code }, 8, true},
	{"commit", func(t *results.Trial) string { return t.Commit }, 8, false},
	{"data", func(t *results.Trial) string { return t.Data }, 8, true},
	{"device", func(t *results.Trial) string { return t.Device }, 0, false},
	{"host", func(t *results.Trial) string { return t.Host }, 0, false},
}

// distinct lists the trials' values, without the empty one.
func (o origin) distinct(trials []*results.Trial) []string {
	var values []string
	for _, t := range trials {
		if value := o.of(t); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// mixed reports whether a vital part differs among trials, or within one.
func (o origin) mixed(trials []*results.Trial) bool {
	if !o.vital {
		return false
	}
	values := o.distinct(trials)
	return len(values) > 1 || len(values) == 1 && strings.Contains(values[0], "+")
}

// abbreviate keeps the first digits on each side of a +.
func abbreviate(value string, digits int) string {
	parts := strings.Split(value, "+")
	for i, part := range parts {
		parts[i] = part[:min(len(part), digits)]
	}
	return strings.Join(parts, "+")
}

// MixedNotes warn of trials that ran with different code or data.
func MixedNotes(s *results.Set) []string {
	var notes []string
	for _, o := range origins {
		if o.mixed(s.Trials) {
			notes = append(notes, "The trials do not all have the same "+o.name+".")
		}
	}
	return notes
}

// commentOnMixture says which rows ran with which code or data.
func (b *builder) commentOnMixture() {
	const most = 8
	b.comments = append(b.comments, MixedNotes(b.sweep)...)
	for _, o := range origins {
		if !o.mixed(b.sweep.Trials) {
			continue
		}
		for _, value := range o.distinct(b.sweep.Trials) {
			trials := slices.DeleteFunc(slices.Clone(b.sweep.Trials), func(t *results.Trial) bool { return o.of(t) != value })
			names := b.sweep.Names(results.Configurations(trials))
			if len(b.sweep.Parts()) > 1 && !b.sweep.Varies(trials, results.SweepParameter) {
				names[0] = trials[0].Sweep + ": " + names[0]
			}
			if len(names) > most {
				names = append(names[:most], "…")
			}
			b.comments = append(b.comments, fmt.Sprintf("  %s %s, in %s: %s", o.name, abbreviate(value, cmp.Or(o.digits, len(value))),
				spelling.Counted(len(trials), "trial"), strings.Join(names, "; ")))
		}
	}
}

// Provenance makes a table of nothing but where each row's results came from.
func Provenance(s *results.Set, rows []*results.Group) *tabular.Table {
	b := &builder{Options: Options{Provenance: true}, sweep: s, rows: rows}
	b.addKeys([]string{"label"})
	b.add("", "trials", func(row *results.Group) any {
		return strings.Join(results.Each(row.Trials, (*results.Trial).ShortID), " ")
	})
	b.addProvenance()
	if b.some(func(row *results.Group) bool { return row.First().Command != "" }) {
		b.add("", "first trial's command", func(row *results.Group) any { return row.First().Command })
	}
	out := &tabular.Table{}
	b.fill(out)
	return out
}

func (b *builder) addProvenance() {
	wanted := b.Provenance || b.exact
	if b.forPaper() {
		b.commentOnMixture()
	} else {
		b.notes = append(b.notes, MixedNotes(b.sweep)...)
	}
	for _, o := range origins {
		if wanted && len(o.distinct(b.sweep.Trials)) > 0 || o.mixed(b.sweep.Trials) && !b.forPaper() {
			b.add("", o.name, func(row *results.Group) any {
				values := o.distinct(row.Trials)
				for i, value := range values {
					if o.digits > 0 && !b.exact {
						values[i] = abbreviate(value, o.digits)
					}
				}
				return strings.Join(values, " ")
			})
		}
	}
	if !wanted {
		return
	}
	b.add("", "attempts", func(row *results.Group) any {
		attempts := 0
		for _, t := range row.Trials {
			attempts += t.Attempts
		}
		return attempts
	})
	heading := "time"
	if b.exact {
		heading = "seconds"
	}
	b.add("", heading, func(row *results.Group) any {
		seconds := 0.0
		for _, t := range row.Trials {
			seconds += t.Seconds
		}
		return timeCell(seconds)
	})
	b.add("", "ended", func(row *results.Group) any {
		return slices.MaxFunc(row.Trials, func(a, b *results.Trial) int { return strings.Compare(a.Ended, b.Ended) }).Ended
	})
	if b.exact {
		b.addFacts()
	}
}

// addFacts adds, for programs, what people read in the notes.
func (b *builder) addFacts() {
	b.add("", "synthetic", func(*results.Group) any { return b.sweep.Synthetic })
	b.add("", "at", func(*results.Group) any { return at(b.sweep) })
	b.add("", "trials", func(row *results.Group) any {
		ids := results.IDs(row.Trials)
		if b.format == tabular.JSON {
			return ids
		}
		return strings.Join(ids, " ")
	})
}

func at(s *results.Set) string {
	if s.BestBy == "" {
		return "last"
	}
	return "best:" + s.BestBy
}

func timeCell(seconds float64) tabular.Cell {
	unit := time.Second
	if seconds < 10 {
		unit = 10 * time.Millisecond
	}
	return tabular.Cell{Value: seconds, Text: time.Duration(seconds * float64(time.Second)).Round(unit).String()}
}
