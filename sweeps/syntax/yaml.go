package syntax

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
	maxExpandedSize = 32 << 20 // with each alias written out
	maxDepth        = 64
)

// Parse reads the one document of a text. It is nil if there is none. In an argument, at.Line is 0.
func Parse(text string, at Place) *Node {
	refuseNoBreakSpace(text, at)
	documents, err := decodeAll(text)
	if err != nil {
		refuseSyntax(text, at, err)
		return at.Empty()
	}
	c := converter{at: at, anchors: map[*yaml.Node]*Node{}}
	if len(documents) > 1 {
		c.placeOf(documents[1]).Refuse("a second YAML document starts here; a file holds one sweep")
	}
	if len(documents) == 0 {
		return nil
	}
	if root := c.convert(documents[0], 0); !at.Failed() {
		return root
	}
	return at.Empty()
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
		if root := document.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" || root.Style != 0 {
			documents = append(documents, root)
		}
	}
}

// A no-break space looks like a space, and YAML reads it as a letter.
var noBreakSpace = regexp.MustCompile(`(?m)^([ \t-]*|[^#"'\n]*[:,\[{] *)\x{a0}`)

func refuseNoBreakSpace(text string, at Place) {
	if !strings.Contains(text, "\u00a0") {
		return
	}
	if found := noBreakSpace.FindStringIndex(text); found != nil {
		at.Line += min(at.Line, 1) * strings.Count(text[:found[0]], "\n")
		at.Refuse("the line has a no-break space, as in text copied from a web page; YAML takes only plain spaces")
	}
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func refuseSyntax(text string, at Place, err error) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	problem := parts[2]
	if at.Line == 0 {
		at.Refuse("not valid YAML: %s", problem)
		return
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
	at.Line = min(max(line, 1), len(lines))
	written := lines[at.Line-1]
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
	at.Refuse("not valid YAML: %s", problem)
}

// converter resolves aliases by sharing nodes, so an alias bomb is measured without being built.
type converter struct {
	at      Place
	anchors map[*yaml.Node]*Node
}

func (c *converter) placeOf(y *yaml.Node) Place {
	at := c.at
	if at.Line > 0 {
		at.Line = y.Line
	}
	return at
}

func (c *converter) convert(y *yaml.Node, depth int) *Node {
	if y.Kind == yaml.AliasNode {
		if c.anchors[y.Alias] == nil {
			c.placeOf(y).Refuse("the alias *%s is inside its own anchor", y.Value)
			return c.at.Empty()
		}
		return c.anchors[y.Alias]
	}
	n := &Node{Place: c.placeOf(y), size: 2 + len(y.Value), Anchored: y.Anchor != ""}
	if y.Kind == yaml.ScalarNode {
		n.readScalar(y)
	}
	children := make([]*Node, len(y.Content))
	for i, content := range y.Content {
		if depth < maxDepth {
			children[i] = c.convert(content, depth+1)
			n.size, n.Depth = n.size+children[i].size, max(n.Depth, children[i].Depth+1)
		}
		if depth+max(n.Depth, 1) > maxDepth {
			n.Refuse("nested more than %d levels deep", maxDepth)
		}
		if n.size > maxExpandedSize {
			n.Refuse("aliases expand to more than %d MiB", maxExpandedSize>>20)
		}
		if n.Failed() {
			return n.Empty()
		}
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Shape, n.Items = List, children
	case yaml.MappingNode:
		n.readMapping(children)
	}
	if n.Anchored {
		c.anchors[y] = n
	}
	return n
}

func (n *Node) readScalar(y *yaml.Node) {
	n.Text, n.Bare, n.Scalar = y.Value, y.Style == 0, y.Value
	switch {
	case strings.ContainsRune(n.Text, '\uFFFD'):
		n.Refuse("%s is not UTF-8 text; save the file as UTF-8", n.Shown())
	case strings.ContainsRune(n.Text, 0):
		n.Refuse("%s has a NUL character", n.Shown())
	case n.Bare && strings.IndexAny(n.Text, "“”‘’„") == 0:
		n.Refuse("%s is in typographic quotes; YAML takes only \" and '", n.Shown())
	case n.Bare:
		n.Scalar = PlainScalar(n.Text)
	case y.Style&yaml.TaggedStyle == 0 || y.Tag == "!!str":
	case y.Tag == "!!float":
		if n.Scalar = PlainScalar(n.Text); n.Scalar != "inf" && n.Scalar != "-inf" {
			n.Scalar, _ = n.Number("a !!float")
		}
	case y.Tag == "!!int":
		n.Scalar = n.Integer("an !!int", -1<<53, 1<<53)
	case y.Tag == "!!bool":
		n.Scalar = n.Flag("a !!bool")
	case y.Tag == "!!null":
		n.Scalar = nil
	default:
		n.Refuse("the tag %.40q is not supported", y.Tag)
	}
}

// readMapping takes keys and values in turn. Keys of its own win over those merged in with <<.
func (n *Node) readMapping(children []*Node) {
	n.Shape = Mapping
	merges := func(key *Node) bool { return key.Bare && key.Text == "<<" }
	seen := make(map[string]*Node, len(children)/2)
	for i := 0; i < len(children); i += 2 {
		key := children[i]
		if first := seen[key.Word("a key")]; first != nil && !merges(key) {
			key.Refuse("duplicate key %.80q; it is first set at %s", key.Text, first.Place)
		}
		seen[key.Text] = key
	}
	for i := 0; i < len(children); i += 2 {
		key, value := children[i], children[i+1]
		if !merges(key) {
			n.Keys, n.Items = append(n.Keys, key), append(n.Items, value)
			continue
		}
		for _, merged := range value.Each() {
			merged.MustMap("what << merges")
			for j, key := range merged.Keys {
				if seen[key.Text] == nil {
					seen[key.Text] = key
					n.Keys, n.Items = append(n.Keys, key), append(n.Items, merged.Items[j])
				}
			}
		}
	}
}
