package plan

import (
	"cmp"
	"context"

	"ablate/sweeps"
	"ablate/sweeps/snapshot"
)

// Send reads on this machine what a coordinator on another needs to plan a request: the sweep file with its settings,
// and a program's code. It gives nil for a stored sweep whose file is not here.
func Send(ctx context.Context, request Request, sources Sources) (*sweeps.Source, error) {
	plan, preparation, err := read(request, sources)
	if err != nil {
		return nil, err
	}
	s := plan.Sweep
	byName := request.Sweep != "" && s.Source.Typed == "" && plan.stored != nil
	if byName && (!s.Source.Sent || !sweeps.Exists(cmp.Or(s.Source.Path, s.Source.Dir))) {
		return nil, nil
	}
	if s.Source.Sent = false; s.Workload.Rules().OwnCode {
		if _, err := s.Setup.Prepare(ctx, preparation); err != nil {
			return nil, err
		}
		if s.Source.Code, err = snapshot.Take(s.Workload.Code(s)); err != nil {
			return nil, err
		}
	}
	s.Source.Sent = true
	for _, notice := range plan.Notices {
		sources.Notify(notice)
	}
	return &s.Source, nil
}
