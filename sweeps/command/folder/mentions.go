package folder

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"ablate/internal/lazy"
	"ablate/sweeps/snapshot"
)

// mention is what the code says of a file's name.
type mention int

const (
	unmentioned mention = iota
	mentioned
	saved // on a line that writes
)

// mentions searches the stored code, once for each ending, since a project has few endings and many files.
type mentions struct {
	snapshot *snapshot.Snapshot
	byEnding map[string]map[string]mention
}

var writing = lazy.Regexp(`(?i)save|dump|write|output|\bout|to_csv|["'][wa]b?["']`)

func (m *mentions) of(name string) mention {
	ending := cmp.Or(filepath.Ext(name), name)
	if m.byEnding[ending] == nil {
		m.byEnding[ending] = m.search([]byte(ending))
	}
	return m.byEnding[ending][name]
}

// search finds the words that end so.
func (m *mentions) search(ending []byte) map[string]mention {
	found := map[string]mention{}
	for _, f := range m.snapshot.Files {
		text := m.snapshot.Text(f)
		for end := 0; f.Code; {
			i := bytes.Index(text[end:], ending)
			if i < 0 {
				break
			}
			end += i + len(ending)
			if end < len(text) && inName(rune(text[end])) {
				continue
			}
			before, after := text[max(0, end-300):end], text[end:min(end+300, len(text))]
			word := before[bytes.LastIndexFunc(before, func(r rune) bool { return !inName(r) })+1:]
			after, _, _ = bytes.Cut(after, []byte("\n"))
			kind := mentioned
			if writing().Match(before[bytes.LastIndexByte(before, '\n')+1:len(before)-len(word)]) || writing().Match(after) {
				kind = saved
			}
			found[string(word)] = max(found[string(word)], kind)
		}
	}
	return found
}

// imports reports whether the code names a source file of a folder, by its path or as a module.
func (m *mentions) imports(folder, name string) bool {
	module := strings.TrimSuffix(name, ".py")
	for _, f := range m.snapshot.Files {
		if text := m.snapshot.Text(f); f.Code && module != name &&
			(bytes.Contains(text, []byte(folder+"."+module)) || bytes.Contains(text, []byte(folder+" import")) && bytes.Contains(text, []byte(module))) {
			return true
		}
	}
	return m.of(name) != unmentioned
}

// mentionIn reports whether a text has a name as a whole word, or as a whole part of a path.
func mentionIn(text, name string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		start := from + i
		if from = start + len(name); (start == 0 || !inName(rune(text[start-1]))) && (from == len(text) || !inName(rune(text[from])) || strings.HasPrefix(text[from:], ". ")) {
			return true
		}
	}
}

func inName(r rune) bool {
	return r >= 0x80 || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '.' || r == '-'
}
