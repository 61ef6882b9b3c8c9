package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ablate/internal/lazy"
)

// Finder takes reports out of output that threads, ranks and progress bars share.
//
// Python prints the prefix and the object in two writes, and anything can come between them. So the finder counts
// the prefixes that still lack an object, and pairs each with the next bare object that reads as a report.
type Finder struct {
	Known func(metric string) bool // whether the trial is known to report it

	owed     int     // prefixes that still lack their object
	doubtful int     // prefixes that may be mere words, and pair only with a report of a step or a known metric
	intact   int     // reports since the last of those
	mixed    bool    // a prefix has been parted from its object, so doubts do not lapse
	suspect  error   // for what followed one, if that was like a report and no report has explained it
	open     *object // goes on in the next line
	last     []byte  // the latest report
}

// doubtLasts is for how many intact reports of other ranks a doubtful prefix waits.
const doubtLasts = 8

var mark = []byte("ablate:")

// Line returns the reports in a line of plain output, and the rest of it. A very long line may come in pieces,
// of which only the last has ended. The error is for what is meant as a report and cannot be read.
func (f *Finder) Line(line []byte, ended bool) (reports []Report, rest []byte, err error) {
	if f.open != nil && bytes.Contains(line, []byte(Prefix+"{")) {
		err = f.breakOff()
	}
	for err == nil {
		if f.open == nil {
			skip := f.seek(line, &rest)
			if line = line[skip:]; f.open == nil {
				break
			}
		}
		o := f.open
		n, closed := o.scan(line)
		if !closed && o.goesOn(ended) {
			break
		}
		f.open = nil
		r, fault := Parse(o.text)
		switch {
		case fault == nil && f.accept(r, o):
			reports, line = append(reports, r), line[n:]
		case fault != nil && o.prefixed:
			err = fault
		case len(line) > 0:
			rest, line = append(rest, line[0]), line[1:]
		}
	}
	return reports, rest, err
}

// Close ends the output. Its error is for a report that has turned out unreadable.
func (f *Finder) Close() error { return cmp.Or(f.breakOff(), f.suspect) }

func (f *Finder) breakOff() error {
	o := f.open
	if f.open = nil; o != nil && o.prefixed {
		return errors.New("a report breaks off before its closing brace")
	}
	return nil
}

// seek opens the next object that may be a report, and returns where that starts. What is before it goes to rest.
func (f *Finder) seek(line []byte, rest *[]byte) (start int) {
	for {
		before, after, found := bytes.Cut(line[start:], mark)
		if f.owed+f.doubtful > 0 {
			if at := bytes.Index(before, []byte(`{"`)); at >= 0 {
				*rest, f.open = append(*rest, before[:at]...), &object{}
				return start + at
			}
		}
		if *rest = append(*rest, before...); !found {
			return len(line)
		}
		value := bytes.TrimLeft(after, " \t")
		prefix := line[start+len(before) : len(line)-len(value)]
		start = len(line) - len(value)
		switch lead := (*rest)[max(0, len(*rest)-500):]; {
		case len(lead) > 0 && wording().quotes.Match(lead), !bytes.HasPrefix(value, []byte("{")) && wording().setting.Match(value):
			*rest = append(*rest, line[start-len(prefix):min(start+1, len(line))]...)
			start = min(start+1, len(line))
		case bytes.HasPrefix(value, []byte(`{"`)) || bytes.HasPrefix(value, []byte(`{ "`)):
			f.open = &object{prefixed: true}
			return start
		case len(after) > 0 && (len(after) == len(value) || len(value) == 0 || bytes.HasPrefix(value, mark)):
			f.owed++
		case wording().label.Match(lead) && wording().fields.Match(value):
			// Not JSON: a mistake, a setting, or another thread's dict. Only a first report can be told at once.
			if f.last == nil && f.owed == 0 && f.namesMetric(value) {
				f.open = &object{prefixed: true}
				return start
			}
			f.suspect = errNotJSON
			fallthrough
		case wording().prose.Match(lead) || wording().value.Match(value):
			f.doubtful, f.intact = f.doubtful+1, 0
			*rest = append(*rest, prefix...)
		default:
			f.owed++
			*rest = append(*rest, prefix...)
		}
	}
}

func (f *Finder) namesMetric(fields []byte) bool {
	return slices.ContainsFunc(strings.FieldsFunc(string(fields), func(r rune) bool { return strings.ContainsRune("{}':=, ", r) }),
		func(word string) bool { return word == "step" || f.Known(word) })
}

// wording tells the prefix of a report from other uses of the word, by what is before it and after it.
var wording = sync.OnceValue(func() (w struct{ quotes, label, prose, setting, fields, value *regexp.Regexp }) {
	// Before it: an open quote as in a traceback, a shell's trace, or the start of a longer name.
	w.quotes = regexp.MustCompile("(^|[\\s(=,\\[:+$])[fFrRbB]{0,2}['\"`][^'\"`]*$" + `|(^\++ |\b(echo|printf) )(.*[ ='"])?$|\w_$`)
	w.label = regexp.MustCompile(`^(\[.*\]:? *)?$`) // nothing, or a rank
	w.prose = regexp.MustCompile(`(\w[ .-]|^\s+)$`)
	// After it:
	w.setting = regexp.MustCompile(`^(?i)(true|false|none|null|yes|no)($|[,})])`)
	w.fields = regexp.MustCompile(`^\{(\s*$|[^}]*[:=])`)
	w.value = regexp.MustCompile(`^([-\d\[({'"]|\S*$)`)
	return w
})

// accept decides whether an object is a report, and keeps count of the prefixes that are owed one.
func (f *Finder) accept(r Report, o *object) bool {
	familiar := r.Step != NoStep || r.Checkpoint || len(r.Media) > 0
	for _, metric := range r.Metrics {
		familiar = familiar || f.Known(metric.Name)
	}
	switch {
	case o.prefixed:
		if f.intact++; f.intact > doubtLasts && !f.mixed {
			f.doubtful = 0
		}
	case f.owed > 0 && (familiar || len(r.Metrics) > 0):
		f.owed--
	case f.doubtful > 0 && familiar && (f.intact == 0 || r.Step != NoStep) && !bytes.Equal(o.text, f.last):
		f.doubtful--
	default:
		return false
	}
	if f.mixed = f.mixed || !o.prefixed; !o.prefixed || f.last == nil {
		f.suspect = nil
	}
	if f.last = o.text; !familiar && len(r.Texts) > 0 {
		f.doubtful, f.intact = f.doubtful+1, 0 // a logger that writes JSON may have got in first
	}
	return true
}

// Plain is output without its colours and cursor movements.
func Plain(text []byte) []byte {
	if bytes.IndexByte(text, '\x1b') < 0 {
		return text
	}
	return escapes().ReplaceAll(text, nil)
}

var escapes = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\(B)`)

// Sizes are in bytes.
const (
	largestText   = 64 << 10 // of a string or a list
	largestReport = 64 << 20
	// A pipe keeps a write in one piece only up to this size.
	atomicWrite = 4096
)

// object collects a JSON object up to its closing brace. A string or a list that is too large, or into which
// other output has fallen, gives way to a remark, so that the fields around it survive.
type object struct {
	prefixed bool // it directly follows a prefix

	text              []byte
	scanned           int
	braces, brackets  int
	inString, escaped bool
	// Of the outermost string or list:
	start, size int
	broken      bool
}

func (o *object) inValue() bool { return o.inString || o.brackets > 0 }

// scan takes data up to the object's end, and returns how much that was.
func (o *object) scan(data []byte) (n int, closed bool) {
	o.text = slices.Grow(o.text, min(len(data), atomicWrite))
	for i, c := range data {
		inValue := o.inValue()
		if !inValue {
			o.start, o.size, o.broken = len(o.text), 0, false
		}
		o.scanned++
		if o.size++; o.size <= largestText {
			o.text = append(o.text, c)
		}
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '[':
			o.brackets++
		case o.brackets > 0:
			if c == ']' {
				o.brackets--
			}
		case c == '{':
			o.braces++
		case c == '}':
			if o.braces--; o.braces == 0 {
				return i + 1, true
			}
		}
		if inValue && !o.inValue() && o.scanned > atomicWrite {
			o.checkValue()
		}
	}
	return len(data), false
}

func (o *object) checkValue() {
	if o.size > largestText {
		o.text = fmt.Appendf(o.text[:o.start], `"(left out: over %d KiB)"`, largestText>>10)
	} else if o.broken || !json.Valid(quoteNonFinite(o.text[o.start:])) {
		o.text = append(o.text[:o.start], `"(left out: mixed with other output)"`...)
	}
}

// goesOn reports whether more of the object can follow what has been scanned.
func (o *object) goesOn(lineEnded bool) bool {
	o.broken = o.broken || lineEnded
	return o.scanned < largestReport && (!lineEnded || o.scanned >= atomicWrite-len(Prefix) && o.inValue())
}
