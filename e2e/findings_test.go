package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// tinySweep is a few short trials of the built-in trainer. With no retries, any fault that is wrongly
// blamed on a trial fails it.
func tinySweep(steps int) string {
	return fmt.Sprintf(`name: tiny
retries: 0
parameters: {image_size: 64, width: 16, epochs: 1, epoch_steps: %d, validate_every: 40, validation_size: 2}
rows:
  - {label: a, embedding: stretch}
  - {label: b, embedding: ws-replicate, waveform_loss: softdtw}
  - {label: c, embedding: multichannel, beta: 0.5}
`, steps)
}

// findings are all that a finished sweep of the built-in trainer found: a line for each stored point, to
// the bit, and one for each trial's weights.
func (p *project) findings(sweep string) (lines []string) {
	p.t.Helper()
	for _, m := range p.metrics(sweep) {
		lines = append(lines, fmt.Sprintf("%s %09d %s %b", m.Trial, m.Step, m.Name, m.Value))
	}
	for _, trial := range p.trials(sweep) {
		if trial.State != "done" {
			p.t.Fatalf("trial %s is %s: %s", trial.ID, trial.State, trial.Error)
		}
		p.run("export", trial.ID, "-o", "weights.safetensors")
		lines = append(lines, fmt.Sprintf("%s weights %x", trial.ID, sha256.Sum256([]byte(p.read("weights.safetensors")))))
	}
	slices.Sort(lines)
	return lines
}

func sameFindings(t *testing.T, got, want []string) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("there is nothing to compare")
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("found\n  %s\nwhere an undisturbed run has\n  %s", got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("found %d values, where an undisturbed run has %d", len(got), len(want))
	}
}

// progress sums the steps and the attempts of a sweep's trials, and counts those that have not ended.
func (p *project) progress(sweep string) (steps int64, attempts, open int) {
	for _, trial := range p.trials(sweep) {
		steps, attempts = steps+trial.Step, attempts+trial.Attempts
		if trial.State == "queued" || trial.State == "running" {
			open++
		}
	}
	return steps, attempts, open
}

// processes maps the id of each process whose environment mentions the project's temporary folder, as that
// of all that it started does, to its command line. Without /proc it finds none.
func (p *project) processes() map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")); bytes.Contains(environment, []byte("="+p.tmp)) {
			argv, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
			found[pid] = strings.TrimSpace(strings.ReplaceAll(string(argv), "\x00", " "))
		}
	}
	return found
}

// awaitNothingLeft waits until the project has no process and no temporary file.
func (p *project) awaitNothingLeft() {
	p.t.Helper()
	var files []string
	defer func() {
		if p.t.Failed() {
			p.t.Logf("left: %v %v", p.processes(), files)
		}
	}()
	eventually(p.t, "the last process and temporary file to go", func() bool {
		files, _ = filepath.Glob(filepath.Join(p.tmp, "*"))
		return len(files)+len(p.processes()) == 0
	})
}

// newestCheckpoints returns the file of each trial's latest checkpoint, unless that is of its last step.
func newestCheckpoints(folder string, lastStep int) (files []string) {
	trials, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, trial := range trials {
		var newest string
		var latest []int
		saved, _ := filepath.Glob(filepath.Join(trial, "*.tar"))
		for _, file := range saved {
			key := make([]int, 3) // attempt, number, step
			if _, err := fmt.Sscanf(filepath.Base(file), "%d-%d-step%d", &key[0], &key[1], &key[2]); err == nil && slices.Compare(key, latest) > 0 {
				newest, latest = file, key
			}
		}
		if newest != "" && latest[2] < lastStep {
			files = append(files, newest)
		}
	}
	return files
}
