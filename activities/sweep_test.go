package activities

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
	"ablate/trainer/workload"
)

func TestAWorkerSaysWhyItRefuses(t *testing.T) {
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "study"), 0o755))
	check(t, os.WriteFile(filepath.Join(root, "study", "start.safetensors"), nil, 0o644))
	const hashOfNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	trainer := func(version int, init string) protocol.Definition {
		settings := workload.Facts{Version: version, Inits: map[string]string{"/home/ana/study/start.safetensors": init}}
		return protocol.Definition{Workload: "trainer", Spec: sweeps.Spec{Settings: encode(t, settings), Data: encode(t, dataset.Synthetic())}}
	}
	runner := &Runner{Workloads: workloads, Slots: slots.NewPool([]slots.Slot{{Device: "cpu"}}, 1), DataRoot: root, Cache: t.TempDir(), Draining: t.Context()}
	accept := func(definition protocol.Definition, location string) (*SweepRunner, error) {
		store, err := checkpoints.Open(t.Context(), location)
		check(t, err)
		return runner.Accept(t.Context(), protocol.ActiveSweep{}, definition, store)
	}

	sweep, err := accept(trainer(params.Version, hashOfNothing), root)
	check(t, err)
	workspace, err := sweep.executor.Open("", 1)
	check(t, err)
	env := map[string]string{}
	_, err = workspace.Process(sweeps.Attempt{Trial: sweeps.Trial{Params: []byte(`{"init": "/home/ana/study/start.safetensors"}`)}, Scratch: t.TempDir(), Env: env})
	check(t, err)
	contains(t, env["ABLATE_PARAMS"], filepath.Join(root, "study", "start.safetensors"))

	_, err = accept(trainer(params.Version, hashOfNothing), filepath.Join(root, "unmounted"))
	contains(t, fmt.Sprint(err), "a shared folder or an s3:// URL")
	missing := sweeps.Spec{Settings: encode(t, command.Settings{Program: command.Program{Template: []string{"no-such-program"}}}), Code: []byte("{}"), Root: "/home/ana/study"}
	for want, definition := range map[string]protocol.Definition{
		"needs trainer version 0":        trainer(0, hashOfNothing),
		"differs from the sweep's file":  trainer(params.Version, "other"),
		"needs 2 GPU(s)":                 {Spec: sweeps.Spec{Need: slots.Need{GPUs: 2}}},
		`has no workload "other"`:        {Workload: "other"},
		"no-such-program is not on PATH": {Workload: "command", Spec: missing},
	} {
		_, err := accept(definition, root)
		contains(t, fmt.Sprint(err), want)
	}

	t.Setenv("TMPDIR", filepath.Join(root, "missing"))
	_, err = accept(trainer(params.Version, hashOfNothing), root)
	contains(t, fmt.Sprint(err), "set TMPDIR")
}
