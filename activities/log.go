package activities

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/lazy"
)

// An attempt's log is its first logHead bytes, sent as they come, and its last logTail, sent at the end.
const (
	logHead = 2 << 20
	logTail = 256 << 10
)

// log is a program's output without its reports.
type log struct {
	keep    func([]byte)
	size    int64
	sent    int64
	recent  []byte
	began   int64             // the size at which the latest process started
	secrets *strings.Replacer // nil if there are none
}

// shortestSecret is the length below which a value is no secret, and would be found all over the output.
const shortestSecret = 4

// setSecrets takes the text to store in place of each value.
func (l *log) setSecrets(macros map[string]string) {
	forms := map[string]string{}
	for value, macro := range macros {
		quoted := strconv.Quote(value)
		for _, form := range append(strings.Split(value, "\n"), value, quoted[1:len(quoted)-1], url.QueryEscape(value)) {
			if form = strings.TrimSpace(form); min(len(form), len(value)) >= shortestSecret {
				forms[form], forms[macro] = macro, macro // what is hidden twice stays as it is
			}
		}
	}
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(forms), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, forms[form])
	}
	if pairs != nil {
		l.secrets = strings.NewReplacer(pairs...)
	}
}

func (l *log) hide(text string) string {
	if l.secrets == nil {
		return text
	}
	return l.secrets.Replace(text)
}

func (l *log) add(line []byte) {
	if l.secrets != nil {
		line = []byte(l.hide(string(line)))
	}
	if len(l.recent) > 2*logTail {
		l.recent = append(l.recent[:0], l.recent[len(l.recent)-logTail:]...)
	}
	start := len(l.recent)
	l.recent = append(append(l.recent, line...), '\n')
	wasWhole := l.size == l.sent
	if l.size += int64(len(line)) + 1; l.size <= logHead {
		l.sent = l.size
		l.keep(l.recent[start:])
	} else if wasWhole {
		l.keep([]byte("[ablate] the log is full; its last lines follow when the attempt ends\n"))
	}
}

// note adds a line of the worker's own.
func (l *log) note(format string, args ...any) {
	l.add(fmt.Appendf(nil, "[ablate] "+format, args...))
}

func (l *log) close() {
	unsent := l.size - l.sent
	tail := l.recent[len(l.recent)-int(min(unsent, logTail)):]
	if unsent > logTail {
		if _, whole, _ := bytes.Cut(tail, []byte("\n")); len(whole) > 0 {
			tail = whole
		}
		l.keep(fmt.Appendf(nil, "[ablate] %d bytes are left out\n", unsent-int64(len(tail))))
	}
	l.keep(tail)
}

// lastLines is the end of the latest process's output, short enough for an error message.
func (l *log) lastLines() (short []string) {
	own := l.recent[max(0, int64(len(l.recent))-(l.size-l.began)):]
	lines := bytes.Split(bytes.TrimSpace(own), []byte("\n"))
	for _, line := range lines[max(0, len(lines)-10):] {
		short = append(short, shorten(string(line)))
	}
	return short
}

// complaint is the last of those lines that tells of an error, and else the very last.
func (l *log) complaint() (line string, isError bool) {
	lines := l.lastLines()
	for _, line := range slices.Backward(lines) {
		if errorWords().MatchString(line) {
			return strings.TrimSpace(line), true
		}
	}
	return strings.TrimSpace(lines[len(lines)-1]), false
}

var errorWords = lazy.Regexp(`(\w(Error|Exception)|^\W*(?i:error|exception|fatal|panic))($|: *($|\d+$|[^\s\d.-]))|: error:|Segmentation fault|^Killed$`)

// statedError is the last line, in which a program with known exit statuses says why it failed.
func (l *log) statedError() string {
	lines := l.lastLines()
	return strings.TrimPrefix(lines[len(lines)-1], "ablate: ")
}

func shorten(line string) string {
	const longest = 500
	if len(line) > longest {
		return strings.ToValidUTF8(line[:longest], "") + "…"
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}
