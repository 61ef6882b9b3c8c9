package activities

import (
	"bytes"
	"fmt"
	"strings"
)

// An attempt's log is its first logHead bytes, sent as they come, and its last logTail, sent at the end.
const (
	logHead = 2 << 20
	logTail = 256 << 10
)

// log is a program's output without its reports.
type log struct {
	keep          func([]byte)
	size          int64
	sent          int64
	recent        []byte
	lastComplaint string // the last line on stderr
}

func (l *log) add(line []byte, stderr bool) {
	if stderr && len(bytes.TrimSpace(line)) > 0 {
		l.lastComplaint = shorten(bytes.TrimSpace(line))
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
	l.add(fmt.Appendf(nil, "[ablate] "+format, args...), false)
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

// lastLines is the end of the output, short enough for an error message.
func (l *log) lastLines() string {
	lines := bytes.Split(bytes.TrimSpace(l.recent), []byte("\n"))
	var short []string
	for _, line := range lines[max(0, len(lines)-10):] {
		short = append(short, shorten(line))
	}
	return strings.Join(short, "\n")
}

func shorten(line []byte) string {
	const longest = 500
	if len(line) > longest {
		return strings.ToValidUTF8(string(line[:longest]), "") + "…"
	}
	return strings.ToValidUTF8(string(line), "\uFFFD")
}
