package activities

import (
	"maps"
	"slices"

	"ablate/activities/report"
	"ablate/internal/protocol"
)

// takeUp makes room for a report among the Curves of earlier attempts. A program may resume from a file of its own, and
// only its steps tell: each curve stays up to where the program takes it up.
func (r *reader) takeUp(found report.Report, step int64) {
	if len(r.Curves) == 0 {
		return
	}
	var drops []protocol.Move
	for _, name := range found.Names() {
		if curve, had := r.Curves[name]; had {
			r.resumed = r.resumed || step > curve.First
			r.restarted = r.restarted || step <= curve.First && curve.First < curve.Last
			drops = append(drops, protocol.Move{Name: name, After: step - 1, Drop: true})
			delete(r.Curves, name)
		}
	}
	if drops != nil {
		r.outbox.addMoves(drops)
	}
}

// dropStale forgets the Curves that a program has not taken up, although it has run again from its start to its end.
func (a *attempt) dropStale() {
	for _, name := range slices.Sorted(maps.Keys(a.Curves)) {
		a.outbox.addMoves([]protocol.Move{{Name: name, After: -1, Drop: true}})
	}
	a.Curves, a.Reported = nil, false
}
