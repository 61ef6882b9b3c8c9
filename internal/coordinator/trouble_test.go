package coordinator

import (
	"errors"
	"testing"

	"go.temporal.io/api/serviceerror"
)

func TestACallThatWasCancelledIsNoTrouble(t *testing.T) {
	var told []string
	c := &Coordinator{Options: Options{Notify: func(text string) { told = append(told, text) }}}
	c.complain("cancelled", errors.Join(serviceerror.NewCanceled("context canceled")))
	c.complain("failed", errors.New("no room"))
	c.closing.Store(true)
	c.complain("cut short", errors.New("interrupted"))
	if len(told) != 1 || told[0] != "failed: no room; trying again" {
		t.Errorf("told %q", told)
	}
}
