package file

import (
	"testing"
	"time"
)

func TestTimeout(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0.5": time.Second / 2, "500ms": time.Second / 2, "2h30m": 150 * time.Minute,
		"10 mins": 10 * time.Minute, "3d": 72 * time.Hour, "1:30:00": 90 * time.Minute,
	} {
		if got, ok := parseDuration(text); !ok || got != want {
			t.Errorf("%s is %v", text, got)
		}
	}
}
