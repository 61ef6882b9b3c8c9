package scheduler

import (
	"fmt"
	"testing"
	"time"

	"ablate/results/store"
)

func TestLanesFollowSlotsAndTrials(t *testing.T) {
	now := time.Now()
	told := func(f laneState, running, ready, capacity int, vacancy bool) string {
		return fmt.Sprint(f.plan(store.Demand{Running: running, Ready: ready}, capacity, vacancy, now))
	}
	earlier := now.Add(-5 * time.Second)
	for want, got := range map[string]string{
		"5 true":  told(laneState{}, 0, 100, 4, true),                        // one more than there are slots
		"2 true":  told(laneState{}, 0, 2, 4, true),                          // but not more than trials
		"0 false": told(laneState{width: 5}, 4, 0, 4, false),                 // nothing to start
		"5 false": told(laneState{width: 5, told: earlier}, 4, 9, 4, false),  // all is well
		"9 true":  told(laneState{width: 5, told: earlier}, 4, 99, 8, false), // a worker has joined
		"3 true":  told(laneState{width: 2, told: earlier}, 1, 1, 4, true),   // an activity seems stuck
		"4 true":  told(laneState{width: 4}, 3, 9, 3, false),                 // Temporal may have lost the workflow
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
