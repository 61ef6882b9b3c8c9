package device

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ablate/trainer/cuda/emulator"
)

func TestChoice(t *testing.T) {
	for text, valid := range map[string]bool{
		"auto": true, "cpu": true, "CUDA": true, "cuda:12": true, "": false, "0": false, "cuda:": false, "cuda:-1": false, "cuda:0,1": false,
	} {
		if err := new(Choice).Set(text); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestGPUsAreNamedForOtherProcesses(t *testing.T) {
	t.Setenv("ABLATE_CUDA_DRIVER", emulator.Library(t))
	t.Setenv("EMULATED_GPUS", "sound,sound")
	expect := func(want ...string) {
		t.Helper()
		if gpus, err := GPUs(); err != nil || !slices.EqualFunc(gpus, want, func(g GPU, id string) bool { return g.ID == id }) {
			t.Errorf("found %v (%v), want %v", gpus, err, want)
		}
	}
	for list, want := range map[string][]string{"": nil, "-1": nil, "1,0": {"1", "0"}, "1,7,0": {"1"}} {
		t.Setenv("CUDA_VISIBLE_DEVICES", list)
		expect(want...)
	}
	t.Setenv("CUDA_VISIBLE_DEVICES", "7")
	if _, err := GPUs(); err == nil {
		t.Error("a GPU that was asked for and is not there went unreported")
	}
	if err := os.Unsetenv("CUDA_VISIBLE_DEVICES"); err != nil {
		t.Fatal(err)
	}
	expect("GPU-00000000-0000-0000-0000-000000000000", "GPU-00000000-0000-0000-0000-000000000001")
}

func TestACardIsSeenWithoutItsDriver(t *testing.T) {
	bus := t.TempDir()
	for _, card := range []struct {
		name, vendor, class string
		gpu                 bool
	}{{"other", "0x8086", "0x030000", false}, {"sound", "0x10de", "0x040300", false}, {"compute", "0x10de", "0x030200", true}} {
		dir := filepath.Join(bus, card.name)
		write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600) }
		if err := errors.Join(os.Mkdir(dir, 0o700), write("vendor", card.vendor), write("class", card.class)); err != nil {
			t.Fatal(err)
		}
		if hasCard(bus) != card.gpu {
			t.Errorf("wrong with the %s card", card.name)
		}
	}
}
