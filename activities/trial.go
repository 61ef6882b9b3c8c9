// Package activities runs one trial on one slot.
package activities

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"

	"ablate/results/store"
)

// Slot holds what a trial needs from its worker.
type Slot struct {
	Results *store.DB
	Params  map[string][]byte
}

// RunTrial trains in a child process and stores what that reports.
func (s *Slot) RunTrial(ctx context.Context, trial string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, "train")
	child.Env = append(os.Environ(), "ABLATE_PARAMS="+string(s.Params[trial]))
	output, err := child.Output()
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(output)) {
		var report map[string]float64
		if err := json.Unmarshal([]byte(strings.TrimPrefix(line, "ablate: ")), &report); err != nil {
			return err
		}
		step := int(report["step"])
		delete(report, "step")
		for name, value := range report {
			if err := s.Results.Record(trial, step, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}
