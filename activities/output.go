package activities

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ablate/activities/report"
	"ablate/activities/supervisor"
	"ablate/internal/protocol"
	"ablate/internal/wait"
)

const (
	longestLine  = 1 << 20 // bytes; a longer line is read in pieces
	largestMedia = 1 << 20 // bytes; in base64 it must fit a batch
	mostNames    = 10_000  // of metrics and texts, in an attempt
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

// reader takes the reports from a process's output, and logs the rest.
type reader struct {
	*attempt
	loggers
	mu       sync.Mutex // lines of output and calls to loggers take turns
	process  *supervisor.Process
	finder   report.Finder
	drawn    []byte // the last state of a line that is drawn over and over
	redrawn  bool   // the line at hand follows a carriage return
	consumed bool   // it held only reports, so its end is not for the log
	warned   bool

	resumed, restarted bool // it has taken up a curve of an earlier attempt in the middle; at its start
}

// read returns when the output has ended, with an error if a report has turned out unreadable.
func (a *attempt) read(p *supervisor.Process) (startedOver bool, err error) {
	r := reader{attempt: a, process: p}
	r.finder.Known = func(name string) bool { return name == a.sweep.definition.Metric || a.reported[name] != "" }
	lines := bufio.NewScanner(p)
	lines.Buffer(make([]byte, 16<<10), longestLine)
	lines.Split(splitLines)
	stop := r.followLoggers()
	for lines.Scan() {
		r.mu.Lock()
		r.take(lines.Bytes())
		r.mu.Unlock()
	}
	stop()
	if len(r.drawn) > 0 {
		a.log.add(r.drawn)
	}
	return r.restarted && !r.resumed, r.finder.Close()
}

func (r *reader) take(whole []byte) {
	line := bytes.TrimRight(whole, "\r\n")
	if len(line) > 0 {
		line, r.consumed = r.interpret(line, len(line) < len(whole))
	}
	if len(line) > 0 {
		r.drawn = append(r.drawn[:0], line...)
	}
	if r.redrawn = bytes.HasSuffix(whole, []byte("\r")); r.redrawn {
		return
	}
	if !r.consumed {
		r.log.add(r.drawn)
		r.drawn = r.drawn[:0]
	}
	r.consumed = false
}

// interpret acts on a line, and returns what is left of it for the log.
func (r *reader) interpret(line []byte, ended bool) (left []byte, consumed bool) {
	plain := report.Plain(line)
	reports, rest, err := r.finder.Line(plain, ended)
	if r.stopped.Err() != nil {
		reports = nil
	} else if err != nil {
		defer r.stop(fmt.Errorf("malformed report: %w\n%s", err, shorten(r.log.hide(string(plain)))))
		rest = plain
	} else if len(r.sweep.patterns) > 0 {
		r.pick(rest)
	}
	for _, found := range reports {
		r.record(found)
	}
	switch {
	case len(rest) == len(plain):
		return line, false
	case r.redrawn && len(bytes.TrimSpace(rest)) > 0:
		return rest, true // a progress bar, which will be drawn again
	case len(bytes.TrimSpace(rest)) == 0, bytes.HasSuffix(rest, []byte(" ")), bytes.HasSuffix(rest, []byte("]:")):
		return nil, true // at most a label, such as a rank
	}
	return rest, false
}

// pick records what the sweep's patterns find in a line.
func (r *reader) pick(line []byte) {
	for _, part := range report.AfterBars(line) {
		picked, found, err := r.sweep.patterns.Pick(part, r.counters.Given)
		if err != nil {
			r.warn(err.Error())
		}
		if found {
			r.record(picked)
		}
	}
}

// warn notes the first thing that is passed over, of which there may be millions.
func (r *reader) warn(text string) {
	if !r.warned {
		r.warned, r.passedOver = true, text
		r.log.note("%s", text)
	}
}

func (r *reader) record(found report.Report) {
	r.talking.Store(true)
	r.beforePrinted(found)
	if r.sweep.traits.OwnSteps && found.Step != report.NoStep {
		r.counters.Step = found.Step
	} else if moves := r.counters.Place(found); moves != nil {
		r.outbox.addMoves(moves)
	}
	if r.store(found, r.counters.Step); found.Checkpoint {
		r.checkpoint(found.Best, r.process)
	}
}

func (r *reader) store(found report.Report, step int64) {
	r.takeUp(found, step)
	if r.outbox.full() {
		r.held.Store(true)
		for r.outbox.full() && wait.Sleep(r.suspended, tick, nil) {
		}
		r.held.Store(false)
	}
	r.outbox.addPoints(step, r.admit(found.Metrics))
	if r.file != nil {
		r.showStep()
	}
	for _, text := range found.Texts {
		if text.Name == r.sweep.definition.Metric {
			r.warn(text.Name + " is reported as a text or a list, not as a number")
		}
		if name := r.name(text.Name); name != "" {
			r.outbox.addText(protocol.Text{Step: step, Name: name, Value: text.JSON(r.log.hide)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found.Media)) {
		if err := r.attach(name, found.Media[name], step); err != nil {
			r.log.note("%s of step %d is left out: %v", name, step, err)
		}
	}
}

// admit returns the metrics that there is room for.
func (r *reader) admit(metrics []report.Metric) []report.Metric {
	if len(metrics) > mostNames { // an object with a field for each class must not crowd out the rest
		slices.SortStableFunc(metrics, func(a, b report.Metric) int { return strings.Count(a.Name, ".") - strings.Count(b.Name, ".") })
	}
	admitted := metrics[:0]
	for _, metric := range metrics {
		r.scored = r.scored || metric.Name == r.sweep.definition.Metric
		if metric.Name = r.name(metric.Name); metric.Name != "" {
			admitted = append(admitted, metric)
		}
	}
	return admitted
}

// name returns the one copy of a name that is kept, or "" if there are too many.
func (r *reader) name(name string) string {
	if r.reported[name] == "" {
		if len(r.reported) >= mostNames && name != r.sweep.definition.Metric {
			r.warn(fmt.Sprintf("a trial may report %d names, so %q and further ones are passed over", mostNames, name))
			return ""
		}
		r.reported[name] = name
	}
	return r.reported[name]
}

// discardMedia removes a file if it is in the scratch folder, which must not grow.
func (a *attempt) discardMedia(path string) {
	if strings.HasPrefix(filepath.Clean(path), a.scratch.media()+"/") {
		_ = os.Remove(path)
	}
}

// attach stores a picture or a sound.
func (a *attempt) attach(name, path string, step int64) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	defer a.discardMedia(path)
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
	a.outbox.addMedia(protocol.Media{Step: step, Name: name, MIME: mime, Data: data})
	return nil
}
