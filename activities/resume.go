package activities

import (
	"maps"
	"slices"

	"ablate/activities/report"
	"ablate/internal/protocol"
)

// takeUp makes room for a report among the Curves of earlier attempts. A program may resume from a file of its own, and
// only its steps tell: each curve stays up to where the program takes it up. If that is a curve's start, it has started over.
func (a *attempt) takeUp(found report.Report, step int64) {
	if len(a.Curves) == 0 {
		return
	}
	var drops []protocol.Move
	over := false
	for _, name := range found.Names() {
		if curve, had := a.Curves[name]; had {
			over = over || step <= curve.First && curve.First < curve.Last
			drops = append(drops, protocol.Move{Name: name, After: step - 1, Drop: true})
			delete(a.Curves, name)
		}
	}
	if over {
		for _, name := range slices.Sorted(maps.Keys(a.Curves)) {
			drops = append(drops, protocol.Move{Name: name, After: -1, Drop: true})
		}
		a.Curves, a.Reported = nil, false
	}
	if drops != nil {
		a.outbox.addMoves(drops)
	}
}
