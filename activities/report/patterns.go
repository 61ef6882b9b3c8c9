package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Patterns make reports of the ordinary output of a program that cannot be changed.
type Patterns []pattern

type pattern struct {
	name string
	*regexp.Regexp
}

// Compile takes regular expressions by metric, each with a group for the value. That of "step" finds the step.
func Compile(expressions map[string]string) (patterns Patterns, err error) {
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		compiled, err := regexp.Compile(expressions[name])
		if err != nil {
			return nil, fmt.Errorf("the pattern of %s: %w", name, err)
		}
		patterns = append(patterns, pattern{name, compiled})
	}
	return patterns, nil
}

// Pick returns what the patterns find in a line. If there is a pattern for the step, a line that does not
// match it belongs to the current step: programs often print the epoch above its metrics.
func (patterns Patterns) Pick(line []byte, current int64) (r Report, found bool, err error) {
	r.Step = NoStep
	for _, p := range patterns {
		if p.name == "step" {
			r.Step = current
		}
		match := p.FindSubmatch(line)
		if match == nil {
			continue
		}
		found = true
		// A group such as ([\d.]+) or (\S+) also catches the punctuation after a number.
		text := strings.TrimRight(strings.TrimSpace(string(match[len(match)-1])), ".,;")
		if number, ok := parseNumber(text); !ok {
			return r, true, fmt.Errorf("the pattern of %s found %q, which is not a number", p.name, text)
		} else if p.name != "step" {
			r.Metrics = append(r.Metrics, Metric{p.name, number})
		} else if err := r.setStep(text); err != nil {
			return r, true, err
		}
	}
	return r, found, nil
}
