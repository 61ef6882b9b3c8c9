package progress

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"ablate/results/store"
	"ablate/results/tabular"
)

// Display prints a line for each attempt that ends. On a terminal it keeps the running trials in a
// block under those lines; elsewhere it lists them now and then. It is safe for concurrent use.
type Display struct {
	out  io.Writer
	size func() (columns, rows int, err error) // nil unless out is a terminal

	mu       sync.Mutex
	block    []string // as it is on the screen
	finished int
	began    time.Time
	listed   time.Time
}

// NewDisplay writes to out.
func NewDisplay(out io.Writer) *Display {
	d := &Display{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.size = func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	}
	return d
}

// Notify prints a notice, which may have several lines.
func (d *Display) Notify(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draw(strings.Split(text, "\n"), d.block)
}

// begin introduces a sweep.
func (d *Display) begin(s Snapshot) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.finished, d.began, d.listed = s.Finished(), time.Now(), time.Now()
	d.draw([]string{s.Name + ": " + s.Summary()}, nil)
}

// due reports whether it is time to show the running trials.
func (d *Display) due() bool {
	return d.size != nil || time.Since(d.listed) > min(max(5*time.Second, time.Since(d.began)/10), 5*time.Minute)
}

// show prints the attempts that have ended since the last call.
func (d *Display) show(s Snapshot, ended []store.AttemptProgress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var lines, block []string
	for _, a := range ended {
		line, final := endedLine(a)
		if final {
			d.finished = min(d.finished+1, s.Finished())
		}
		lines = append(lines, fmt.Sprintf("[%s] %s", s.fraction(d.finished), line))
	}
	if len(ended) == 0 {
		d.finished = s.Finished() // trials can also be cancelled or retried
	}
	heading := fmt.Sprintf("%s: %s", s.Name, s.Summary())
	if s.State != store.SweepActive {
		heading = fmt.Sprintf("%s (%s): %s", s.Name, s.State, s.Summary())
	}
	if d.size != nil {
		block = append([]string{bar(s) + heading}, align(s.Running)...)
	} else if d.due() {
		d.listed = time.Now()
		lines = append(append(lines, heading), align(s.Running)...)
	}
	d.draw(lines, block)
}

// End removes the block.
func (d *Display) End() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draw(nil, nil)
}

// draw prints lines where the block was, and the new block under them, in one write.
func (d *Display) draw(lines, block []string) {
	var out bytes.Buffer
	if len(d.block) > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", len(d.block))
	}
	for _, line := range lines {
		fmt.Fprintln(&out, tabular.Visible(line))
	}
	d.block = d.fit(block)
	for _, line := range d.block {
		fmt.Fprintln(&out, line)
	}
	if out.Len() > 0 {
		_, _ = d.out.Write(out.Bytes()) // a sweep does not fail for want of someone watching
	}
}

// fit cuts a block to the terminal. One that wrapped or scrolled could not be erased.
func (d *Display) fit(block []string) (fitted []string) {
	if len(block) == 0 {
		return nil
	}
	columns, rows, err := d.size()
	if err != nil || columns == 0 {
		columns, rows = 80, 24
	}
	if room := max(rows-2, 2); len(block) > room {
		block = append(block[:room-1:room-1], fmt.Sprintf("  and %d more", len(block)-room+1))
	}
	for _, line := range block {
		fitted = append(fitted, runewidth.Truncate(tabular.Visible(line), columns-1, "…"))
	}
	return fitted
}

func bar(s Snapshot) string {
	const width = 20
	if s.Total() == 0 || s.Drawing && s.Cap == 0 {
		return ""
	}
	done := float64(s.Finished())
	for _, a := range s.Running {
		if a.Steps > 0 {
			done += float64(a.Step) / float64(a.Steps)
		}
	}
	filled := min(max(int(width*done/float64(s.Total())), 0), width)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled) + " "
}

// align gives a line for each attempt, in columns.
func align(running []store.AttemptProgress) (lines []string) {
	var rows [][]string
	widths := map[int]int{}
	for _, a := range running {
		rows = append(rows, runningCells(a))
		for i, cell := range rows[len(rows)-1] {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	for _, cells := range rows {
		for i, cell := range cells[:len(cells)-1] {
			cells[i] = runewidth.FillRight(cell, widths[i])
		}
		lines = append(lines, "  "+join(cells...))
	}
	return lines
}
