package coordinator

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
)

// trusting takes whatever reaches it, and answers a batch with its texts.
type trusting struct{ protocol.Scheduler }

func (trusting) Claim(context.Context, protocol.Claim) (a protocol.Assignment, _ error) {
	return a, nil
}

func (trusting) Keep(context.Context, protocol.Files) error { return nil }

func (trusting) Commit(_ context.Context, batch protocol.Batch) (texts protocol.Verdict, _ error) {
	for _, text := range batch.Texts {
		texts += protocol.Verdict(text.Value)
	}
	return texts, nil
}

func TestAWorkerNamesOnlyWhatIsItsOwn(t *testing.T) {
	g, ctx, own, other := guard{trusting{}}, t.Context(), rand.Text(), rand.Text()
	claim := func(key, worker string) error {
		_, err := g.Claim(ctx, protocol.Claim{Key: key, Worker: worker})
		return err
	}
	commit := func(trial, claim string) error {
		_, err := g.Commit(ctx, protocol.Batch{Trial: "t", Claim: own, Checkpoints: []protocol.Checkpoint{{Key: checkpoints.Key(trial, 2, claim, 1, 1)}}})
		return err
	}
	keep := func(archive string, fromHome bool) error {
		return g.Keep(ctx, protocol.Files{Trial: "t", Attempt: 2, Claim: own, Archive: archive, FromHome: fromHome})
	}
	for i, err := range []error{
		claim(own, "Ana’s laptop.local-12-abcd"), commit("t", own),
		keep("", false), keep(checkpoints.FilesKey("t", 2, own), false), keep(checkpoints.FilesKey("t", 1, own), true),
	} {
		if err != nil {
			t.Errorf("call %d: %v", i, err)
		}
	}
	for i, err := range []error{
		claim("/../"+own, "w"), claim("", "w"), claim(own, strings.Repeat("w", 2000)), commit("u", own), commit("t", other),
		keep(checkpoints.FilesKey("u", 2, own), false), keep(checkpoints.FilesKey("t", 2, other), false),
	} {
		if err == nil {
			t.Errorf("bad call %d passed", i)
		}
	}
	if texts, err := g.Commit(ctx, protocol.Batch{Texts: []protocol.Text{{Value: "{"}, {Value: "[1]"}}}); texts != "[1]" {
		t.Errorf("got %q, %v", texts, err)
	}
}
