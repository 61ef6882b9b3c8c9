package activities

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/activities/keeper"
	"ablate/activities/ledger"
	"ablate/activities/report"
)

const (
	longestLine  = 1 << 20 // bytes; a longer line is read in pieces
	largestMedia = 1 << 20 // bytes; in base64 it must fit a batch
	mostMetrics  = 10_000  // names in an attempt
)

// splitLines also ends a line at a carriage return, as progress bars do. The line keeps its end.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if len(data) >= longestLine || atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// read takes the reports from a stream, and logs the rest. Of a line that is drawn over and over, the log
// gets the last state.
func (a *attempt) read(output io.Reader, stdout bool, p *keeper.Process) {
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 16<<10), longestLine)
	lines.Split(splitLines)
	var drawn []byte
	wasReport := false
	for lines.Scan() {
		line := bytes.TrimRight(lines.Bytes(), "\r\n")
		a.mu.Lock()
		if len(line) > 0 {
			if wasReport = a.interpret(line, stdout, p); !wasReport {
				drawn = append(drawn[:0], line...)
			}
		}
		if !bytes.HasSuffix(lines.Bytes(), []byte("\r")) {
			if !wasReport {
				a.log.add(drawn, !stdout)
				drawn = drawn[:0]
			}
			wasReport = false
		}
		a.mu.Unlock()
	}
	if len(drawn) > 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.log.add(drawn, !stdout)
	}
}

// interpret acts on a line, and returns whether it was a report and nothing else.
func (a *attempt) interpret(line []byte, stdout bool, p *keeper.Process) bool {
	line = report.Plain(line)
	object, isReport := report.Find(line, stdout)
	if a.stopped.Err() != nil {
		return isReport
	}
	var r report.Report
	var err error
	found := isReport
	if isReport {
		r, err = report.Parse(object)
	} else {
		r, found, err = a.sweep.patterns.Pick(line, a.step)
	}
	if err == nil && found {
		err = a.record(r, p)
	}
	if err != nil {
		a.stop(fmt.Errorf("malformed report: %w\n%s", err, shorten(line)))
	}
	return isReport && err == nil
}

func (a *attempt) record(r report.Report, p *keeper.Process) error {
	a.talking.Store(true)
	if r.Step != report.NoStep {
		a.step = r.Step
	} else if len(r.Metrics) > 0 {
		a.step++
	}
	for i, metric := range r.Metrics {
		name, known := a.reported[metric.Name]
		if !known && len(a.reported) == mostMetrics {
			return fmt.Errorf("a trial may have %d metrics, and %q is one more", mostMetrics, metric.Name)
		} else if !known {
			name, a.reported[metric.Name] = metric.Name, metric.Name
		}
		r.Metrics[i].Name = name
	}
	if a.outbox.full() {
		a.held.Store(true)
		for a.outbox.full() && sleep(a.suspended, tick) {
		}
		a.held.Store(false)
	}
	a.outbox.addPoints(a.step, r.Metrics)
	for _, name := range slices.Sorted(maps.Keys(r.Media)) {
		if err := a.attach(name, r.Media[name]); err != nil {
			a.log.note("%s of step %d is left out: %v", name, a.step, err)
		}
	}
	if r.Checkpoint {
		a.checkpoint(r.Best, p)
	}
	return nil
}

// attach stores a picture or a sound, and removes it from the scratch folder, which must not grow.
func (a *attempt) attach(name, path string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	if strings.HasPrefix(filepath.Clean(path), a.scratch.media()+"/") {
		defer func() { _ = os.Remove(path) }()
	}
	if info, err := os.Stat(path); err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() > largestMedia {
		return errors.New("it must be a file of at most 1 MiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	mime := http.DetectContentType(data)
	switch mime {
	case "audio/wave":
		mime = "audio/wav"
	case "application/ogg":
		mime = "audio/ogg"
	case "image/png", "image/jpeg", "image/gif", "image/webp", "audio/mpeg":
	default:
		return errors.New("it must be PNG, JPEG, GIF, WebP, WAV, MP3 or Ogg")
	}
	a.outbox.addMedia(ledger.Media{Step: a.step, Name: name, MIME: mime, Data: data})
	return nil
}
