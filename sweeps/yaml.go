package sweeps

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits of a sweep file.
const (
	maxFileSize     = 4 << 20
	maxExpandedSize = 32 << 20 // with each alias written out
	maxDepth        = 64
)

// parseYAML reads the one document of a text. It is nil if there is none. In an argument, at.line is 0.
func parseYAML(text string, at place) *node {
	refuseNoBreakSpace(text, at)
	documents, err := decodeAll(text)
	if err != nil {
		refuseSyntax(text, at, err)
	}
	c := converter{at: at, anchors: map[*yaml.Node]*node{}}
	if len(documents) > 1 {
		c.placeOf(documents[1]).refuse("a second YAML document starts here; a file holds one sweep")
	}
	if len(documents) == 0 {
		return nil
	}
	return c.convert(documents[0], 0)
}

func decodeAll(text string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" {
			documents = append(documents, root)
		}
	}
}

// A no-break space looks like a space, and YAML reads it as a letter.
var noBreakSpace = regexp.MustCompile(`(?m)^([ \t-]*|[^#"'\n]*[:,\[{] *)\x{a0}`)

func refuseNoBreakSpace(text string, at place) {
	if !strings.Contains(text, "\u00a0") {
		return
	}
	if found := noBreakSpace.FindStringIndex(text); found != nil {
		at.line += min(at.line, 1) * strings.Count(text[:found[0]], "\n")
		at.refuse("the line has a no-break space, as in text copied from a web page; YAML takes only plain spaces")
	}
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func refuseSyntax(text string, at place, err error) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	problem := parts[2]
	if at.line == 0 {
		at.refuse("not valid YAML: %s", problem)
	}
	lines := strings.SplitAfter(text, "\n")
	line, _ := strconv.Atoi(parts[1])
	if len(text) < 256<<10 {
		// The library names the line where the enclosing block starts, or none. The mistake is
		// on the first line at which the text, cut off there, fails in the same way.
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, cut := decodeAll(strings.Join(lines[:i+1], ""))
			return cut != nil && cut.Error() == err.Error()
		})
	}
	at.line = min(max(line, 1), len(lines))
	written := lines[at.line-1]
	switch indent := written[:len(written)-len(strings.TrimLeft(written, " \t-"))]; {
	case strings.Contains(indent, "\t"):
		problem = "the line is indented with a tab; YAML takes only spaces"
	case strings.HasPrefix(written, "```"):
		problem = "remove the ``` lines, which are Markdown"
	case strings.Contains(written, "${") && strings.Contains(problem, "','"):
		problem += `; inside [ ], a macro needs quotes: "${args}"`
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "not allowed in this context"):
		problem += "; check the indentation here, and the colon on the line before"
	}
	at.refuse("not valid YAML: %s", problem)
}

// converter resolves aliases by sharing nodes, so an alias bomb is measured without being built.
type converter struct {
	at      place
	anchors map[*yaml.Node]*node
}

func (c *converter) placeOf(y *yaml.Node) place {
	at := c.at
	if at.line > 0 {
		at.line = y.Line
	}
	return at
}

func (c *converter) convert(y *yaml.Node, depth int) *node {
	if y.Kind == yaml.AliasNode {
		if c.anchors[y.Alias] == nil {
			c.placeOf(y).refuse("the alias *%s is inside its own anchor", y.Value)
		}
		return c.anchors[y.Alias]
	}
	n := &node{place: c.placeOf(y), size: 2 + len(y.Value), anchored: y.Anchor != ""}
	if y.Kind == yaml.ScalarNode {
		n.readScalar(y)
	}
	children := make([]*node, len(y.Content))
	for i, content := range y.Content {
		if depth < maxDepth {
			children[i] = c.convert(content, depth+1)
			n.size, n.depth = n.size+children[i].size, max(n.depth, children[i].depth+1)
		}
		if depth+max(n.depth, 1) > maxDepth {
			n.refuse("nested more than %d levels deep", maxDepth)
		}
		if n.size > maxExpandedSize {
			n.refuse("aliases expand to more than %d MiB", maxExpandedSize>>20)
		}
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.shape, n.items = list, children
	case yaml.MappingNode:
		n.readMapping(children)
	}
	if n.anchored {
		c.anchors[y] = n
	}
	return n
}

func (n *node) readScalar(y *yaml.Node) {
	n.text, n.bare, n.scalar = y.Value, y.Style == 0, y.Value
	switch {
	case strings.ContainsRune(n.text, '\uFFFD'):
		n.refuse("%s is not UTF-8 text; save the file as UTF-8", n.shown())
	case strings.ContainsRune(n.text, 0):
		n.refuse("%s has a NUL character", n.shown())
	case n.bare && strings.IndexAny(n.text, "“”‘’„") == 0:
		n.refuse("%s is in typographic quotes; YAML takes only \" and '", n.shown())
	case n.bare:
		n.scalar = plainScalar(n.text)
	case y.Style&yaml.TaggedStyle == 0 || y.Tag == "!!str":
	case y.Tag == "!!float":
		if n.scalar = plainScalar(n.text); n.scalar != "inf" && n.scalar != "-inf" {
			n.scalar, _ = n.number("a !!float")
		}
	case y.Tag == "!!int":
		n.scalar = n.integer("an !!int", -1<<53, 1<<53)
	case y.Tag == "!!bool":
		n.scalar = n.flag("a !!bool")
	case y.Tag == "!!null":
		n.scalar = nil
	default:
		n.refuse("the tag %.40q is not supported", y.Tag)
	}
}

// readMapping takes keys and values in turn. Keys of its own win over those merged in with <<.
func (n *node) readMapping(children []*node) {
	n.shape = mapping
	merges := func(key *node) bool { return key.bare && key.text == "<<" }
	seen := make(map[string]*node, len(children)/2)
	for i := 0; i < len(children); i += 2 {
		key := children[i]
		if first := seen[key.word("a key")]; first != nil && !merges(key) {
			key.refuse("duplicate key %.80q; it is first set at %s", key.text, first.place)
		}
		seen[key.text] = key
	}
	for i := 0; i < len(children); i += 2 {
		key, value := children[i], children[i+1]
		if !merges(key) {
			n.keys, n.items = append(n.keys, key), append(n.items, value)
			continue
		}
		for _, merged := range value.each() {
			merged.mustMap("what << merges")
			for j, key := range merged.keys {
				if seen[key.text] == nil {
					seen[key.text] = key
					n.keys, n.items = append(n.keys, key), append(n.items, merged.items[j])
				}
			}
		}
	}
}
