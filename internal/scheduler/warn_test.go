package scheduler

import (
	"errors"
	"testing"

	"go.temporal.io/api/serviceerror"
)

func TestACallThatWasCancelledGetsNoWarning(t *testing.T) {
	var told []string
	c := New(Options{Notify: func(text string) { told = append(told, text) }})
	c.Warn("cancelled", errors.Join(serviceerror.NewCanceled("context canceled")))
	c.Warn("failed", errors.New("no room"))
	c.StopWarning()
	c.Warn("cut short", errors.New("interrupted"))
	if len(told) != 1 || told[0] != "failed: no room; trying again" {
		t.Errorf("told %q", told)
	}
}
