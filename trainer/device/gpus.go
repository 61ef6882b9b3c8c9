package device

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ablate/trainer/cuda"
	"ablate/trainer/cuda/driver"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// GPU is one that the driver offers this process.
type GPU struct {
	Name string
	UUID string
	ID   string // what CUDA_VISIBLE_DEVICES must be for another process to see this GPU alone
}

// GPUs lists them, in the order of cuda:N. It is an error if there seems to be a GPU and the driver cannot offer it, but not
// if there is none, or CUDA_VISIBLE_DEVICES hides them all.
func GPUs() (gpus []GPU, err error) {
	list, limited := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if limited && (list == "" || strings.HasPrefix(list, "-")) {
		return nil, nil
	}
	var found []driver.GPU
	library, err := driver.Load()
	if err == nil {
		found, err = library.GPUs()
	}
	if (errors.Is(err, driver.ErrMissing) || driver.Is(err, driver.NoDevice)) && !limited && !hasCard("/sys/bus/pci/devices") {
		return nil, nil
	}
	entries := strings.Split(list, ",")
	for i, g := range found {
		if gpus = append(gpus, GPU{g.Name, g.UUID, g.UUID}); limited && i < len(entries) {
			gpus[i].ID = strings.TrimSpace(entries[i]) // a part of a GPU has the UUID of the whole
		}
	}
	return gpus, err
}

// hasCard reports whether Linux lists a display controller of NVIDIA's.
func hasCard(bus string) bool {
	cards, _ := os.ReadDir(bus) // without the list, none is known
	for _, card := range cards {
		has := func(file, prefix string) bool {
			text, _ := os.ReadFile(filepath.Join(bus, card.Name(), file))
			return strings.HasPrefix(string(text), prefix)
		}
		if has("vendor", "0x10de") && has("class", "0x03") {
			return true
		}
	}
	return false
}

// OpenChecked opens a GPU that agrees with the processor on a small case of every op.
func OpenChecked(index int) (ops.Device, error) {
	processor, err := Open(string(CPU), 1)
	if err != nil {
		return nil, err
	}
	defer func() { _ = processor.Close() }()
	gpu, err := cuda.Open(index)
	if err != nil {
		return nil, err
	}
	if err := gpu.Check(processor, 0); err != nil {
		_ = gpu.Close()
		return nil, err
	}
	return gpu, nil
}

// SetPrecision has a GPU train as the config says. A processor has only float32, which meets any precision.
func SetPrecision(d ops.Device, c params.Config) error {
	gpu, isGPU := d.(*cuda.Device)
	if !isGPU || !c.Half() {
		return nil
	}
	processor, err := Open(string(CPU), 1)
	if err != nil {
		return err
	}
	return errors.Join(gpu.UseHalf(processor, 0), processor.Close())
}

// Open returns the chosen device. For auto that is the first GPU that passes its check, or else the processor, and
// notify hears of each GPU that is passed over.
func (c Choice) Open(threads int, notify func(string)) (ops.Device, error) {
	if c != Auto {
		return Open(string(c), threads)
	}
	gpus, err := GPUs()
	if err != nil {
		notify("no GPU can be used: " + err.Error())
	}
	for i, g := range gpus {
		gpu, err := OpenChecked(i)
		if err == nil {
			return gpu, nil
		}
		notify(fmt.Sprintf("cuda:%d (%s) cannot be used: %v", i, g.Name, err))
	}
	return Open(string(CPU), threads)
}
