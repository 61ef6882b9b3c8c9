package best

import (
	"slices"
	"strings"

	"ablate/results"
	"ablate/results/store"
)

// olderCode is the doubt about a winner that ran, wholly or in part, with other code than the newest that gave a result.
func (r *Ranking) olderCode() []string {
	done := slices.DeleteFunc(slices.Clone(r.Sweep.Trials), func(t *results.Trial) bool { return t.State != store.Done })
	newest := slices.MaxFunc(done, func(a, b *results.Trial) int { return strings.Compare(a.Ended, b.Ended) })
	if i := slices.IndexFunc(done, func(t *results.Trial) bool { return t.Code != "" && t.Code == r.Sweep.Code }); i >= 0 {
		newest = done[i]
	}
	if !slices.ContainsFunc(r.Winner.Counted, func(t *results.Trial) bool { return t.Code != newest.Code || t.Version != newest.Version }) {
		return nil
	}
	return []string{"The winner comes from older code than other trials, so its lead may be the code's, and it may not run again the same. " +
		"`ablate table --provenance` shows each row's."}
}
