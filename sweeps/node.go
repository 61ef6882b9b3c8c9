package sweeps

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps/literal"
)

// place is where something was written.
type place struct {
	origin string // a file, or a --set argument
	line   int    // 0 in an argument
	dir    string // what its relative paths start from

	accepted bool // it is part of a stored sweep
}

func (p place) String() string {
	if p.line == 0 {
		return p.origin
	}
	return fmt.Sprintf("%s:%d", p.origin, p.line)
}

func (p place) errorf(format string, args ...any) error {
	message := fmt.Sprintf("%s: %v", p, fmt.Errorf(format, args...))
	return usage.Errorf("%s", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' { // the file's text must not steer the terminal
			return unicode.ReplacementChar
		}
		return r
	}, message))
}

// refusal carries the first mistake in a sweep file out of its reader, as far as the deferred catch.
type refusal struct{ error }

func (p place) refuse(format string, args ...any) { panic(refusal{p.errorf(format, args...)}) }

func catch(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case refusal:
		*err = thrown.error
	default:
		panic(thrown)
	}
}

// path makes a path that was written here absolute.
func (p place) path(written string) string {
	if home, err := os.UserHomeDir(); err == nil && atHome(written) {
		return filepath.Join(home, written[1:])
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(p.dir, written)
}

func atHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

type shape int

const (
	scalar shape = iota
	list
	mapping
)

// node is a part of a sweep file, with aliases and merges resolved. An alias shares its anchor's node.
type node struct {
	place
	shape    shape
	text     string // a scalar as written
	bare     bool   // a scalar with no quotes and no tag
	scalar   any    // its value
	keys     []*node
	items    []*node // of a list, or the values of a mapping
	anchored bool

	size, depth int // with aliases expanded
}

// blank is true of a key with nothing after it.
func (n *node) blank() bool { return n.shape == scalar && n.bare && n.text == "" }

func (n *node) null() bool { return n.shape == scalar && n.scalar == nil }

func (n *node) shown() string {
	switch {
	case n.shape == list:
		return "a list"
	case n.shape == mapping:
		return "a mapping"
	case n.blank():
		return "empty"
	}
	return fmt.Sprintf("%.80q", n.text)
}

// get is the value of a key in any spelling, or nil. n may be nil.
func (n *node) get(key string) *node {
	if i := n.find(key); i >= 0 {
		return n.items[i]
	}
	return nil
}

func (n *node) find(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.keys, func(k *node) bool {
		_, ok := spelling.Match(k.text, []string{key})
		return ok
	})
}

// fields gives a mapping's values by their keys' proper spelling, and refuses other keys.
func (n *node) fields(what string, known ...string) map[string]*node {
	n.mustMap(what)
	fields := make(map[string]*node, len(n.keys))
	for i, key := range n.keys {
		name, ok := spelling.Match(key.text, known)
		if !ok {
			key.refuse("unknown key %.80q in %s%s", key.text, what, keyHint(key.text, known))
		}
		if fields[name] != nil {
			key.refuse("duplicate key %s in %s", name, what)
		}
		fields[name] = n.items[i]
	}
	return fields
}

func keyHint(key string, known []string) string {
	if strings.Contains(key, ":") {
		return "; put a space after the colon"
	}
	if hint := spelling.Hint(key, known); hint != "" {
		return hint
	}
	return "; it takes " + spelling.Or(known)
}

func (n *node) mustMap(what string) {
	if n.shape != mapping {
		n.refuse("%s must be a mapping of `key: value` lines, not %s", what, n.shown())
	}
}

// each is a list's items, or the one item written without brackets.
func (n *node) each() []*node {
	if n.shape == list {
		return n.items
	}
	return []*node{n}
}

// word is a scalar as written, so that a label 010 or an argument true stays what it is.
func (n *node) word(what string) string {
	if n.shape != scalar || n.blank() {
		n.refuse("%s must be text, not %s", what, n.shown())
	}
	return n.text
}

func (n *node) words(what string) (words []string) {
	for _, item := range n.each() {
		words = append(words, item.word(what))
	}
	return words
}

func (n *node) option(what string, options ...string) string {
	option, ok := spelling.Match(n.text, options)
	if !ok {
		n.refuse("%s must be %s, not %s%s", what, spelling.Or(options), n.shown(), spelling.Hint(n.text, options))
	}
	return option
}

func (n *node) flag(what string) bool {
	value, ok := plainScalar(n.text).(bool)
	if !ok {
		n.refuse("%s must be true or false, not %s", what, n.shown())
	}
	return value
}

// number also reads one in quotes. whole says that it was written as an integer.
func (n *node) number(what string) (x float64, whole bool) {
	switch value := n.scalar.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, false
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(n.text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		n.refuse("%s must be a number, not %s%s", what, n.shown(), numberHint(n.text))
	}
	return x, !strings.ContainsAny(n.text, ".eE")
}

func (n *node) integer(what string, low, high int64) int64 {
	x, _ := n.number(what)
	if x != math.Trunc(x) || x < float64(low) || x > float64(high) {
		n.refuse("%s must be a whole number from %d to %d, not %s", what, low, high, n.text)
	}
	return int64(x)
}

// value is the node as a parameter's value.
func (n *node) value() any {
	switch n.shape {
	case list:
		return n.values()
	case mapping:
		entries := make(literal.Map, len(n.keys))
		for i, key := range n.keys {
			entries[i] = literal.Entry{Key: key.text, Value: n.items[i].value()}
		}
		return entries
	}
	if _, isText := n.scalar.(string); isText && n.bare && numberHint(n.text) != "" {
		n.refuse("%s is not a number%s If it is text, put it in quotes", n.shown(), numberHint(n.text))
	}
	return n.scalar
}

// values reads a list. Among other words, as in [en, no] or [on, off, auto], a switch word is text.
func (n *node) values() []any {
	values := make([]any, len(n.items))
	words := false
	for i, item := range n.items {
		values[i] = item.value()
		if _, isText := values[i].(string); isText {
			words = true
		}
	}
	for i, item := range n.items {
		if _, isSwitch := switchWords[item.text]; words && isSwitch && item.bare {
			values[i] = item.text
		}
	}
	return values
}
