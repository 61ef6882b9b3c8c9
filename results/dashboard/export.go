package dashboard

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/table"
	"ablate/results/tabular"
)

// export sends what a tab shows as a file, or the report.
func (a *api) export(w http.ResponseWriter, r *http.Request) error {
	s, err := a.view(r)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	name, extension := s.FileStem(), r.FormValue("format")
	if extension == "html" {
		err = writeReport(r.Context(), &file, s, tableOptions(s, r), selectionOf(r))
	} else {
		name, err = writeTab(&file, s, r, extension)
	}
	if err != nil {
		return err
	}
	asAttachment(w, name+"."+extension)
	_, err = file.WriteTo(w)
	return err
}

func asAttachment(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// writeTab returns a name for the file.
func writeTab(w io.Writer, s *results.Set, r *http.Request, extension string) (string, error) {
	var format tabular.Format
	if err := format.Set(extension); err != nil {
		return "", usage.Errorf("%w", err)
	}
	builders := map[string]func(*results.Set, table.EffectOptions, tabular.Format) (*tabular.Table, error){"effects": table.Effects, "importance": table.Importance}
	if tab := r.FormValue("tab"); builders[tab] != nil {
		t, err := builders[tab](s, effectOptions(r), format)
		if err != nil {
			return "", err
		}
		return s.FileStem() + "-" + tab, t.Write(w, format)
	}
	t, err := table.Build(s, tableOptions(s, r), format)
	if err != nil {
		return "", err
	}
	selectionOf(r).apply(s, t)
	return s.FileStem(), t.Write(w, format)
}

// selection is the rows that the page shows, in its order. The page sorts and brushes by itself.
type selection struct {
	keys  []string // of each row's first trial; nil for all rows
	brush string   // in words
}

func selectionOf(r *http.Request) selection {
	if !r.Form.Has("rows") {
		return selection{}
	}
	return selection{strings.Split(r.FormValue("rows"), "\n"), r.FormValue("brush")}
}

func (chosen selection) apply(s *results.Set, t *table.Table) {
	if chosen.keys == nil {
		return
	}
	places := map[string]int{}
	for i, g := range t.Groups {
		for _, trial := range g.Trials {
			places[rowKey(s, trial)] = i
		}
	}
	rows, groups := t.Rows, t.Groups
	t.Rows, t.Groups = nil, nil
	for _, key := range chosen.keys {
		if i, ok := places[key]; ok {
			t.Rows, t.Groups = append(t.Rows, rows[i]), append(t.Groups, groups[i])
		}
	}
	if chosen.brush != "" {
		t.Notes = append(t.Notes, fmt.Sprintf("The %d of %d rows with %s.", len(t.Rows), len(rows), chosen.brush))
	}
}
