// Package syntax reads YAML into nodes that know where they were written, for errors that name the line.
package syntax

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ablate/internal/disk"
	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps/literal"
)

// Place is where something was written.
type Place struct {
	Origin string // a file, or a --set argument
	Line   int    // 0 in an argument
	Dir    string // what its relative paths start from

	Accepted bool   // it is part of a stored sweep
	Mistake  *error // where Refuse notes the first mistake of this reading
}

// Refuse notes a mistake, unless an earlier one has been noted. As with a bufio.Scanner, reading goes on
// with harmless values, and whoever began it looks at the error afterwards.
func (p Place) Refuse(format string, args ...any) {
	if !p.Failed() {
		*p.Mistake = p.Errorf(format, args...)
	}
}

// Failed reports whether a mistake has been noted, here or elsewhere in the same reading.
func (p Place) Failed() bool { return *p.Mistake != nil }

// Empty is a node with nothing in it, which stands in for one that was refused.
func (p Place) Empty() *Node { return &Node{Place: p, Bare: true} }

func (p Place) String() string {
	if p.Line == 0 {
		return p.Origin
	}
	return fmt.Sprintf("%s:%d", p.Origin, p.Line)
}

func (p Place) Errorf(format string, args ...any) error {
	message := fmt.Sprintf("%s: %v", p, fmt.Errorf(format, args...))
	return usage.Errorf("%s", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' { // the file's text must not steer the terminal
			return unicode.ReplacementChar
		}
		return r
	}, message))
}

// Path makes a path that was written here absolute.
func (p Place) Path(written string) string {
	if home, err := os.UserHomeDir(); err == nil && AtHome(written) {
		return filepath.Join(home, written[1:])
	}
	return disk.From(p.Dir, written)
}

func AtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// Shape is a kind of node.
type Shape int

const (
	Scalar Shape = iota
	List
	Mapping
)

// Node is a part of a sweep file, with aliases and merges resolved. An alias shares its anchor's node.
type Node struct {
	Place
	Shape    Shape
	Text     string // a scalar as written
	Bare     bool   // a scalar with no quotes and no tag
	Scalar   any    // its value
	Keys     []*Node
	Items    []*Node // of a list, or the values of a mapping
	Anchored bool

	Depth int // levels of lists and mappings
	size  int // in bytes, with aliases expanded
}

// Blank is true of a key with nothing after it.
func (n *Node) Blank() bool { return n.Shape == Scalar && n.Bare && n.Text == "" }

func (n *Node) Null() bool { return n.Shape == Scalar && n.Scalar == nil }

func (n *Node) Shown() string {
	switch {
	case n.Shape == List:
		return "a list"
	case n.Shape == Mapping:
		return "a mapping"
	case n.Blank():
		return "empty"
	}
	return fmt.Sprintf("%.80q", n.Text)
}

// Get is the value of a key in any spelling, or nil. n may be nil.
func (n *Node) Get(key string) *Node {
	if i := n.Find(key); i >= 0 {
		return n.Items[i]
	}
	return nil
}

func (n *Node) Find(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.Keys, func(k *Node) bool {
		_, ok := spelling.Match(k.Text, []string{key})
		return ok
	})
}

// Fields gives a mapping's values by their keys' proper spelling, and refuses other keys.
func (n *Node) Fields(what string, known ...string) map[string]*Node {
	n.MustMap(what)
	fields := make(map[string]*Node, len(n.Keys))
	for i, key := range n.Keys {
		name, ok := spelling.Match(key.Text, known)
		if !ok {
			key.Refuse("unknown key %.80q in %s%s", key.Text, what, KeyHint(key.Text, known))
		}
		if fields[name] != nil {
			key.Refuse("duplicate key %s in %s", name, what)
		}
		fields[name] = n.Items[i]
	}
	return fields
}

func KeyHint(key string, known []string) string {
	if strings.Contains(key, ":") {
		return "; put a space after the colon"
	}
	return cmp.Or(spelling.Hint(key, known), "; it takes "+spelling.Or(known))
}

func (n *Node) MustMap(what string) {
	if n.Shape != Mapping {
		n.Refuse("%s must be a mapping of `key: value` lines, not %s", what, n.Shown())
	}
}

// Each is a list's items, or the one item written without brackets. There are none if n is nil.
func (n *Node) Each() []*Node {
	if n == nil {
		return nil
	}
	if n.Shape == List {
		return n.Items
	}
	return []*Node{n}
}

// Word is a scalar as written, so that a label 010 or an argument true stays what it is. It is "" if n is nil.
func (n *Node) Word(what string) string {
	if n == nil {
		return ""
	}
	if n.Shape != Scalar || n.Blank() {
		n.Refuse("%s must be text, not %s", what, n.Shown())
	}
	return n.Text
}

func (n *Node) Words(what string) (words []string) {
	for _, item := range n.Each() {
		words = append(words, item.Word(what))
	}
	return words
}

func (n *Node) Option(what string, options ...string) string {
	option, ok := spelling.Match(n.Text, options)
	if !ok {
		n.Refuse("%s must be %s, not %s%s", what, spelling.Or(options), n.Shown(), spelling.Hint(n.Text, options))
	}
	return option
}

func (n *Node) Flag(what string) bool {
	value, ok := PlainScalar(n.Text).(bool)
	if !ok {
		n.Refuse("%s must be true or false, not %s", what, n.Shown())
	}
	return value
}

// Number also reads one in quotes. whole says that it was written as an integer.
func (n *Node) Number(what string) (x float64, whole bool) {
	switch value := n.Scalar.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, false
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(n.Text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		n.Refuse("%s must be a number, not %s%s", what, n.Shown(), NumberHint(n.Text))
		return 0, false
	}
	return x, !strings.ContainsAny(n.Text, ".eE")
}

func (n *Node) Integer(what string, low, high int64) int64 {
	x, _ := n.Number(what)
	if x != math.Trunc(x) || x < float64(low) || x > float64(high) {
		n.Refuse("%s must be a whole number from %d to %d, not %s", what, low, high, n.Text)
		return low
	}
	return int64(x)
}

// Value is the node as a parameter's value.
func (n *Node) Value() any {
	switch n.Shape {
	case List:
		return n.Values()
	case Mapping:
		entries := make(literal.Map, len(n.Keys))
		for i, key := range n.Keys {
			entries[i] = literal.Entry{Key: key.Text, Value: n.Items[i].Value()}
		}
		return entries
	}
	if _, isText := n.Scalar.(string); isText && n.Bare && NumberHint(n.Text) != "" {
		n.Refuse("%s is not a number%s If it is text, put it in quotes", n.Shown(), NumberHint(n.Text))
	}
	return n.Scalar
}

// Values reads a list. Among other words, as in [en, no] or [on, off, auto], a switch word is text.
func (n *Node) Values() []any {
	values := make([]any, len(n.Items))
	words := false
	for i, item := range n.Items {
		values[i] = item.Value()
		if _, isText := values[i].(string); isText {
			words = true
		}
	}
	for i, item := range n.Items {
		if _, isSwitch := switchWords[item.Text]; words && isSwitch && item.Bare {
			values[i] = item.Text
		}
	}
	return values
}

func (n *Node) HoldsAnchor() bool {
	return n.Anchored || slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Anchored })
}

// IsText is true of text, and of a list of texts.
func (n *Node) IsText() bool {
	return !slices.ContainsFunc(n.Each(), func(item *Node) bool {
		_, isText := item.Scalar.(string)
		return !isText
	})
}

// With is a copy of a mapping in which the key at path has another value. n may be nil.
func (n *Node) With(path []string, value *Node) *Node {
	changed := &Node{Place: value.Place, Shape: Mapping}
	if n != nil && n.Shape == Mapping {
		changed.Place, changed.Keys, changed.Items = n.Place, slices.Clone(n.Keys), slices.Clone(n.Items)
	}
	if len(path) > 1 {
		value = n.Get(path[0]).With(path[1:], value)
	}
	if i := changed.Find(path[0]); i >= 0 {
		changed.Items[i] = value
	} else {
		changed.Keys = append(changed.Keys, &Node{Place: value.Place, Text: path[0]})
		changed.Items = append(changed.Items, value)
	}
	return changed
}
