// Package report reads and writes the lines by which a trial's program reports to its worker:
//
//	ablate: {"step": 10, "loss": 0.3, "checkpoint": true}
//
// That is JSON as Python prints it, so NaN, Infinity and -Infinity are numbers.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
)

// Prefix starts a report.
const Prefix = "ablate: "

// NoStep is the step of a report that names none.
const NoStep = -1

// Report is one line.
type Report struct {
	Step       int64
	Metrics    []Metric
	Media      map[string]string // paths by name; the worker reads the files some time after the line
	Checkpoint bool              // the checkpoint folder is whole, and is to be copied now
	Best       bool              // this checkpoint is the best so far
	Texts      []Text            // a Writer leaves them out
}

// Metric is a named value.
type Metric struct {
	Name  string
	Value float64
}

// Text is a named string or list.
type Text struct {
	Name  string
	Value any
}

// Writer is a program's side of the exchange. It is not safe for concurrent use.
type Writer struct {
	out     io.Writer
	replies *bufio.Reader
}

// NewWriter reports to stdout, and reads the worker's replies from stdin.
func NewWriter(stdout io.Writer, stdin io.Reader) *Writer {
	return &Writer{stdout, bufio.NewReader(stdin)}
}

// Write prints a report, whose values are read back to the bit. After a checkpoint it waits until the
// worker has copied the folder; with no worker, and so nothing on stdin, it goes on.
func (w *Writer) Write(r Report) error {
	if _, err := w.out.Write(r.line()); err != nil {
		return fmt.Errorf("reporting: %w", err)
	}
	if !r.Checkpoint {
		return nil
	}
	if _, err := w.replies.ReadString('\n'); err != nil && err != io.EOF {
		return fmt.Errorf("waiting for the checkpoint to be copied: %w", err)
	}
	return nil
}

// Sorted lists values by name.
func Sorted(values map[string]float64) []Metric {
	metrics := make([]Metric, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		metrics = append(metrics, Metric{name, values[name]})
	}
	return metrics
}

func (r Report) line() []byte {
	line := []byte(Prefix + "{")
	separator := ""
	add := func(name, value string) {
		quoted, _ := json.Marshal(name) // a string always marshals
		line = fmt.Appendf(line, "%s%s: %s", separator, quoted, value)
		separator = ", "
	}
	if r.Step != NoStep {
		add("step", strconv.FormatInt(r.Step, 10))
	}
	for _, metric := range r.Metrics {
		add(metric.Name, spell(metric.Value))
	}
	if len(r.Media) > 0 {
		paths, _ := json.Marshal(r.Media)
		add("media", string(paths))
	}
	if r.Checkpoint {
		add("checkpoint", "true")
	}
	if r.Best {
		add("best", "true")
	}
	return append(line, "}\n"...)
}

func spell(value float64) string {
	switch {
	case math.IsInf(value, 1):
		return "Infinity"
	case math.IsInf(value, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
