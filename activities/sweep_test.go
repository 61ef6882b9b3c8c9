package activities

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps/command"
	"ablate/trainer/dataset"
)

func TestAWorkerSaysWhyItRefuses(t *testing.T) {
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "study"), 0o755))
	check(t, os.WriteFile(filepath.Join(root, "study", "start.safetensors"), nil, 0o644))
	const hashOfNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	manifest, err := json.Marshal(dataset.Synthetic())
	check(t, err)
	builtIn := func(version, init string) protocol.Definition {
		return protocol.Definition{Trainer: &protocol.Trainer{
			Version: version, Manifest: manifest, Inits: map[string]string{"/home/ana/study/start.safetensors": init},
		}}
	}
	runner := &Runner{Slots: slots.NewPool([]slots.Slot{{Device: "cpu"}}, 1), DataRoot: root, Cache: t.TempDir(), Draining: t.Context()}
	accept := func(definition protocol.Definition, location string) (*Sweep, error) {
		store, err := checkpoints.Open(t.Context(), location)
		check(t, err)
		return runner.Accept(t.Context(), protocol.Offer{}, definition, store)
	}

	sweep, err := accept(builtIn(Version(), hashOfNothing), root)
	check(t, err)
	local, err := sweep.program.(*trainer).withLocalInit([]byte(`{"init": "/home/ana/study/start.safetensors"}`))
	check(t, err)
	contains(t, string(local), filepath.Join(root, "study", "start.safetensors"))

	_, err = accept(builtIn(Version(), hashOfNothing), filepath.Join(root, "unmounted"))
	contains(t, fmt.Sprint(err), "a shared folder or an s3:// URL")
	missing := &protocol.Command{Program: command.Program{Template: []string{"no-such-program"}}, Manifest: []byte("{}"), Root: "/home/ana/study"}
	for want, definition := range map[string]protocol.Definition{
		"needs trainer version 0":        builtIn("0", hashOfNothing),
		"differs from the sweep's file":  builtIn(Version(), "other"),
		"needs 2 GPU(s)":                 {GPUs: 2, Command: missing},
		"no-such-program is not on PATH": {Dir: "/home/ana/study", Command: missing},
	} {
		_, err := accept(definition, root)
		contains(t, fmt.Sprint(err), want)
	}

	t.Setenv("TMPDIR", filepath.Join(root, "missing"))
	_, err = accept(builtIn(Version(), hashOfNothing), root)
	contains(t, fmt.Sprint(err), "set TMPDIR")
}
