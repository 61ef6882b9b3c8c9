package coordinator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"sync"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/sweeps"
)

// supplier gives the workers that have joined a sweep's code and data, file by file.
type supplier struct {
	c *Coordinator

	mu     sync.Mutex
	inputs map[string]map[string]string // the paths of the latest sweeps' data, by name
}

// serve gives a file to whoever knows its hash. A worker learns hashes only from the definition of a running sweep.
func (s *supplier) serve(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	if code, found, err := s.c.DB.Content(r.Context(), name); err != nil {
		return err
	} else if found {
		return checkpoints.Send(w, r, bytes.NewReader(code))
	}
	paths, err := s.inputsOf(r.Context(), r.FormValue("sweep"))
	if err != nil {
		return err
	} else if paths[name] == "" {
		return fmt.Errorf("the sweep has no file %q: %w", name, fs.ErrNotExist)
	}
	file, err := os.Open(paths[name])
	if err != nil {
		return fmt.Errorf("on the coordinator's machine: %w", err)
	}
	defer func() { _ = file.Close() }()
	return checkpoints.Send(w, r, file)
}

// inputsOf takes a protocol.ActiveSweep as JSON.
func (s *supplier) inputsOf(ctx context.Context, sweep string) (paths map[string]string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if paths, known := s.inputs[sweep]; known {
		return paths, nil
	}
	var active protocol.ActiveSweep
	if err := json.Unmarshal([]byte(sweep), &active); err != nil {
		return nil, err
	}
	definition, err := s.c.scheduler.Define(ctx, active)
	if workload, ok := s.c.Workloads.Named(definition.Workload).(sweeps.Supplier); ok && err == nil {
		paths, err = workload.Inputs(definition.Spec)
	}
	if s.inputs == nil || len(s.inputs) >= 8 {
		s.inputs = map[string]map[string]string{}
	}
	if err == nil {
		s.inputs[sweep] = paths
	}
	return paths, err
}
