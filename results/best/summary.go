package best

import (
	"context"
	"fmt"
)

// CompareSummaries adds a doubt if trials overfit, so that their best values would name another winner than their last, or the reverse.
func (r *Ranking) CompareSummaries(ctx context.Context) error {
	at, word := "best:"+r.Metric, "best"
	if r.Sweep.BestBy != "" {
		at, word = "last", "last"
	}
	s, err := r.Sweep.At(ctx, at, append(r.Sweep.About.OtherMetrics(), r.Metric)...)
	if err != nil {
		return err
	}
	if other, err := Rank(s, r.Metric); err == nil && other.Winner.First().Configuration != r.Winner.First().Configuration { // without a winner, there is no doubt
		r.otherSummary = []string{fmt.Sprintf("Trials get worse after their best step, and by each one's %s %s the winner would be %s. "+
			"`metric.summary: %[1]s` or --at %[1]s ranks that way.", word, r.Metric, other.describe(other.Winner))}
	}
	return nil
}
