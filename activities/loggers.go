package activities

import (
	"bufio"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"ablate/activities/report"
	"ablate/internal/disk"
	"ablate/internal/protocol"
	"ablate/sweeps"
)

// loggers is what a process has told its own loggers, such as W&B. Each name has one source: printed reports
// if it is among them, and else the first logger of the lowest rank that has it.
type loggers struct {
	file    *os.File
	lines   *bufio.Reader
	partial []byte // a line that is still being written
	size    int64  // of what has been read
	freed   int64

	sources  map[string]source
	furthest int64              // step
	results  map[string]float64 // summaries of names that have curves, whose last points they become
	settings map[string]any
	changed  bool // settings has

	// A script that also prints reports may be about to print the sweep's metric, and only that may then be judged.
	holding bool
	waiting []report.Logged
}

type source struct {
	logger      string // "" for printed reports
	rank        int
	first, last int64 // steps
	value       float64
	curve       bool // it has given more than summaries
}

// followLoggers reads along until stop is called, which reads the rest.
func (r *reader) followLoggers() (stop func()) {
	r.loggers = loggers{sources: map[string]source{}, results: map[string]float64{}, settings: map[string]any{}}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.sweep.traits.Patterns)), slices.Collect(maps.Keys(r.counters.Series))) {
		r.sources[name] = source{rank: -1}
	}
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(tick); ; {
			select {
			case <-done:
				return
			case <-ticks:
				r.mu.Lock()
				r.readLogged()
				r.mu.Unlock()
			}
		}
	}()
	return func() {
		done <- struct{}{}
		if r.readLogged(); r.file == nil {
			return
		}
		r.release()
		for _, name := range slices.Sorted(maps.Keys(r.results)) {
			step := r.Curves[name].Last
			if s, known := r.sources[name]; known {
				step = s.last
			}
			r.outbox.addPoints(step+1, r.admit([]report.Metric{{Name: name, Value: r.results[name]}}))
			r.showStep()
		}
		_, _ = r.file.Close(), os.Remove(r.file.Name()) // the scratch folder goes anyway
	}
}

// readLogged takes what has been logged so far.
func (r *reader) readLogged() {
	if r.file == nil {
		file, err := os.OpenFile(r.scratch.logged(), os.O_RDWR, 0)
		if err != nil {
			return // nothing has been logged
		}
		r.file, r.lines = file, bufio.NewReader(file)
	}
	for r.stopped.Err() == nil {
		line, err := r.lines.ReadBytes('\n')
		if r.partial, r.size = append(r.partial, line...), r.size+int64(len(line)); err != nil {
			break
		}
		if logged, err := report.ParseLogged(r.partial); err == nil {
			r.takeLogged(logged)
		}
		r.partial = r.partial[:0]
	}
	if r.size-r.freed > 1<<20 {
		disk.Free(r.file, r.size)
		r.freed = r.size
	}
	if r.changed {
		r.changed = false
		r.outbox.addText(protocol.Text{Name: sweeps.SettingsText, Value: report.Text{Value: r.settings}.JSON(r.log.hide)})
	}
}

// The settings must fit a batch.
const (
	mostSettings   = 500
	longestSetting = 400 // bytes, with its name
)

func (r *reader) takeLogged(l report.Logged) {
	metric := r.sweep.definition.Metric
	r.holding = r.holding || l.Prints && r.sources[metric].logger == ""
	r.torchMemory += l.GPUMemory
	for _, name := range slices.Sorted(maps.Keys(l.Settings)) {
		_, known := r.settings[name]
		text := report.Text{Value: l.Settings[name]}.JSON(r.log.hide)
		if (known || len(r.settings) < mostSettings) && len(name)+len(text) <= longestSetting {
			r.settings[name], r.changed = l.Settings[name], true
		}
	}
	if l.Best != "" {
		r.outbox.addText(protocol.Text{Name: sweeps.SummaryText, Value: report.Text{Value: map[string]any{metric: l.Best}}.JSON(r.log.hide)})
	}
	if l.Counter != "" {
		r.counters.Count(l.Counter, l.Step)
	}
	if _, has := l.Values[metric]; has && r.holding && r.sources[metric].rank >= 0 {
		later := l
		later.Report = l.Without(func(name string) bool { return name != metric })
		r.waiting, l.Report = append(r.waiting, later), l.Without(func(name string) bool { return name == metric })
	}
	r.storeLogged(l)
}

// release stores the values of the sweep's metric that were held back, unless it has been printed meanwhile.
func (r *reader) release() {
	for _, l := range r.waiting {
		r.holding = false
		r.storeLogged(l)
	}
	r.waiting = nil
}

func (r *reader) storeLogged(l report.Logged) {
	if l.Summary {
		l.Metrics = slices.DeleteFunc(l.Metrics, func(m report.Metric) bool {
			s, known := r.sources[m.Name]
			earlier := r.Curves[m.Name]
			if !s.curve && (known || earlier.First == earlier.Last) {
				return false
			}
			if delete(r.results, m.Name); l.Rank <= s.rank && (!known || m.Value != s.value) {
				r.results[m.Name] = m.Value
			}
			return true
		})
	}
	found := l.Without(func(name string) bool {
		s, known := r.sources[name]
		if known && (l.Rank < s.rank || l.Rank == s.rank && !s.curve && !l.Summary) {
			r.disown(name)
		} else if known {
			return l.Rank != s.rank || l.Source != s.logger
		}
		return len(r.sources) >= mostNames && name != r.sweep.definition.Metric
	})
	for name, path := range l.Media {
		if found.Media[name] == "" {
			r.discardMedia(path)
		}
	}
	names := found.Names()
	if len(names) == 0 {
		return
	}
	counters := r.counters.OfLoggers()
	if moves := counters.Place(found); moves != nil {
		r.outbox.addMoves(moves)
	}
	for _, name := range names {
		s, known := r.sources[name]
		if !known {
			s = source{logger: l.Source, rank: l.Rank, first: counters.Step, value: math.NaN()}
		}
		s.last, s.curve = max(s.last, counters.Step), !l.Summary
		r.sources[name] = s
		delete(r.results, name)
	}
	for _, m := range found.Metrics {
		s := r.sources[m.Name]
		s.value = m.Value
		r.sources[m.Name] = s
	}
	r.furthest = max(r.furthest, counters.Step)
	r.store(found, counters.Step)
}

// disown forgets what a logger has given under a name that has found a better source.
func (r *reader) disown(name string) {
	r.outbox.addMoves([]protocol.Move{{Name: name, After: r.sources[name].first - 1, Drop: true}})
	delete(r.counters.OfLoggers().Series, name)
	delete(r.sources, name)
	delete(r.results, name)
}

// beforePrinted gives the names of a printed report to such reports for good, and keeps a checkpoint behind all that was logged before it.
func (r *reader) beforePrinted(found report.Report) {
	for _, name := range found.Names() {
		if s, known := r.sources[name]; s.rank >= 0 && (known || len(r.sources) < mostNames || name == r.sweep.definition.Metric) {
			if known {
				r.disown(name)
			}
			r.sources[name] = source{rank: -1}
		}
	}
	if found.Checkpoint {
		r.readLogged()
		r.release()
	}
}

// showStep sets the trial's step, up to which its values count if it is stopped. A logger may have several counts.
func (r *reader) showStep() {
	if r.sources[r.sweep.definition.Metric].rank >= 0 {
		r.outbox.addPoints(max(r.counters.Step, r.furthest), nil)
	} else {
		r.outbox.addPoints(r.counters.Step, nil)
	}
}
