package report

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ablate/internal/lazy"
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
// match it belongs to the current step: programs often print the epoch above its metrics. The error is for a
// match that is no number, such as that in "val_loss: n/a", and the rest of the report holds in spite of it.
func (patterns Patterns) Pick(line []byte, current int64) (r Report, found bool, err error) {
	r.Step = NoStep
	for _, p := range patterns {
		if p.name == "step" {
			r.Step = current
		}
		for _, match := range p.FindAllSubmatch(line, -1) {
			text := string(match[len(match)-1])
			number, ok := leadingNumber(text)
			if !ok || p.name == "step" && r.setStep(spell(number)) != nil {
				err = fmt.Errorf("the pattern of %s found %.100q, which is passed over", p.name, text)
				continue
			}
			if found = true; p.name != "step" {
				r.Metrics = append(r.Metrics, Metric{p.name, number})
			}
			break
		}
	}
	return r, found, err
}

// leadingNumber reads what a group such as (\S+) caught, which may go on into a bracket or another thread's words.
// It will not take the start of 1,234 or 12:30 or 5k for the whole.
func leadingNumber(text string) (float64, bool) {
	if number, ok := parseNumber(strings.TrimSpace(text)); ok {
		return number, true
	}
	match := numberAndRest().FindStringSubmatch(text)
	if match == nil || match[2] != "" {
		return 0, false
	}
	return parseNumber(match[1])
}

var numberAndRest = lazy.Regexp(`^\s*(?:[\w.]*\()?['"\[]*([-+]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|infinity|inf)\b))([.,:]\d|[kKMGB]\b)?`)

// AfterBars splits a line where a progress bar ends. A bar leaves its line open, so what is printed next lands behind it.
func AfterBars(line []byte) (parts [][]byte) {
	for bytes.Contains(line, []byte("]")) {
		bar := barEnd().FindIndex(line)
		if bar == nil || bar[1] == len(line) {
			break
		}
		parts, line = append(parts, line[:bar[1]]), line[bar[1]:]
	}
	return append(parts, line)
}

// barEnd matches tqdm's [00:01<00:02, 3.1it/s, loss=0.9], and the spaces that wipe a longer one.
var barEnd = lazy.Regexp(`\[\d+:\d\d[^\]]*(/s|s/)[^\]]*\] *`)
