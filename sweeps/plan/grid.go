package plan

import (
	"slices"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// checkSize refuses a grid that is too large, before any trial is made.
func checkSize(s *sweeps.Sweep) (count int, err error) {
	total := 0.0
	for _, w := range s.Rows {
		combinations := 1.0
		for _, p := range w.Parameters {
			combinations *= float64(len(p.Values))
		}
		if w.Conditional() && total <= sweeps.MaxTrials {
			counted := 0.0
			for range w.Combinations {
				if counted++; counted > sweeps.MaxTrials {
					counted = combinations
					break
				}
			}
			combinations = counted
		}
		total += combinations * float64(max(len(w.Seeds), 1))
	}
	if total > sweeps.MaxTrials {
		return 0, s.PlaceOf("parameters", "rows", "seeds").Errorf(
			"the sweep has %.0f trials, and 1,000,000 is the most allowed; draw from it with `method: random` and a run_cap", total)
	}
	return int(total), nil
}

// grid crosses each row with the axes, the last axis and then the seeds varying fastest.
func grid(s *sweeps.Sweep) ([]sweeps.Trial, error) {
	count, err := checkSize(s)
	if err != nil {
		return nil, err
	}
	all := make([]sweeps.Trial, 0, count)
	first := make(map[string]*sweeps.Row, count)
	var leftOut []string // why combinations are impossible where axes cross, for one notice a reason
	blamed, times := map[string]syntax.Place{}, map[string]int{}
	size := 0
rows:
	for _, w := range s.Rows {
		var refused *sweeps.Conflict
		var twin *sweeps.Row
		possible, before := false, len(all)
		for p := range w.Combinations {
			trials, why := s.Trials(p)
			if why != nil {
				if refused = why; why.Mistake {
					return nil, s.Impossible(w, why)
				}
				if times[why.Reason]++; times[why.Reason] == 1 {
					leftOut, blamed[why.Reason] = append(leftOut, why.Reason), s.Blame(w, why)
				}
				continue
			}
			possible = possible || len(trials) > 0
			trials = slices.DeleteFunc(trials, func(t sweeps.Trial) bool { twin = first[t.ID]; return twin != nil })
			if s.RunCap > 0 && len(all)+len(trials) > s.RunCap {
				s.Notice(s.Places["run_cap"], "run_cap leaves out the grid's trials after the first %d", len(all))
				s.Exclusions.Rules = nil // a rule may match a trial past the cap, so none is reported as unused
				break rows
			}
			for _, t := range trials {
				first[t.ID], all, size = w, append(all, t), size+len(t.Params)
				if len(all) == 1 && size*count > sweeps.MaxPlanSize || size > sweeps.MaxPlanSize {
					return nil, s.PlaceOf("parameters", "rows").Errorf("the parameters of the sweep's %d trials would take more than 1 GiB", count)
				}
			}
		}
		if !possible && refused != nil {
			return nil, s.Impossible(w, refused)
		}
		if len(all) == before && twin != nil {
			s.Notice(w.At, "left out this row%s, which repeats the row at %s", w.Bracketed(), twin.At)
		}
	}
	if len(all) == 0 {
		return nil, s.PlaceOf("exclude").Errorf("exclude leaves no trial")
	}
	for _, reason := range leftOut {
		s.Notice(blamed[reason], "left out %s: %s", spelling.Counted(times[reason], "combination"), reason)
	}
	for _, rule := range s.Exclusions.Rules {
		if !rule.Used {
			s.Notice(rule.At, "this item of exclude matches no trial")
		}
	}
	return all, nil
}
