package sweeps

import (
	"slices"

	"ablate/sweeps/syntax"
)

// Conflict is why a combination of values cannot run.
type Conflict struct {
	Names   []string // the parameters that it is between
	Reason  string
	Mistake bool   // it is an error even where axes cross
	Cause   string // the parameter to blame if the file sets none of those; drawing it again cures no Mistake
}

func (c *Conflict) Error() string { return c.Reason }

// Blame is where a conflict was written: in a --set if one takes part, else in the file.
func (s *Sweep) Blame(w *Row, conflict *Conflict) syntax.Place {
	var places []syntax.Place
	for _, name := range conflict.Names {
		if i := w.Find(name); i >= 0 {
			places = append(places, w.Parameters[i].At)
		}
	}
	if i := slices.IndexFunc(places, func(at syntax.Place) bool { return at.Line == 0 }); i >= 0 {
		return places[i]
	}
	if i := w.Find(conflict.Cause); len(places) == 0 && i >= 0 {
		return w.Parameters[i].At
	}
	return append(places, s.PlaceOf("parameters"))[0]
}

// Impossible is the error for a conflict in a row.
func (s *Sweep) Impossible(w *Row, conflict *Conflict) error {
	at := s.Blame(w, conflict)
	if w.At.Line > 0 && at != w.At {
		return at.Errorf("%w, in the row%s at %s", conflict, w.Bracketed(), w.At)
	}
	return at.Errorf("%w", conflict)
}

// Bracketed is the row's label as an aside in a message, or "".
func (w *Row) Bracketed() string {
	if w.Label == "" {
		return ""
	}
	return " (" + w.Label + ")"
}
