package dataset

import (
	"fmt"
	"slices"
	"strings"

	"ablate/internal/spelling"
)

// Difference says how the data has changed since old. It is empty if the fingerprints are equal.
func (m *Manifest) Difference(old *Manifest) string {
	var changes []string
	for i, now := range m.roles() {
		before := old.roles()[i]
		added, gone := now.set.without(before.set), before.set.without(now.set)
		var what []string
		switch {
		case now.set.Synthetic != before.set.Synthetic || (len(now.set.Training) == 0) != (len(before.set.Training) == 0):
			what = append(what, now.describe()+" in place of "+before.describe())
		case len(added)+len(gone) > 0:
			if len(added) > 0 {
				what = append(what, spelling.Counted(len(added), "file")+" new or changed ("+some(added)+")")
			}
			if len(gone) > 0 {
				what = append(what, spelling.Counted(len(gone), "file")+" gone or changed ("+some(gone)+")")
			}
		case digest(now.set.Validation) != digest(before.set.Validation):
			what = append(what, "other files are held out for validation")
		default:
			continue
		}
		changes = append(changes, "data."+now.name+": "+strings.Join(what, ", "))
	}
	return strings.Join(changes, "; ")
}

// without names the files whose content other lacks.
func (s *Set) without(other *Set) []string {
	known := byHash(slices.Concat(other.Training, other.Validation))
	var names []string
	for _, f := range slices.Concat(s.Training, s.Validation) {
		if _, ok := known[f.Hash]; !ok {
			names = append(names, string(f.Path))
		}
	}
	return names
}

func byHash(files []File) map[string]File {
	index := make(map[string]File, len(files))
	for _, f := range files {
		index[f.Hash] = f
	}
	return index
}

// some quotes the first few names, so that none can steer a terminal.
func some(names []string) string {
	const shown = 3
	var quoted []string
	for _, name := range slices.Sorted(slices.Values(names))[:min(len(names), shown)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > shown {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
