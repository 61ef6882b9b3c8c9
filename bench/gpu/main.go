// Gpu checks and times the CUDA back end, on a machine that needs nothing but NVIDIA's driver.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"time"

	"ablate/trainer/benchmark"
	"ablate/trainer/cuda"
	"ablate/trainer/device"
	"ablate/trainer/golden"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/parity"
	"ablate/trainer/reference"
)

const help = `usage: gpu [TASK]... [PARAMETER=VALUE]...

  parity   every op against the reference, and the layers in half precision too
  golden   the golden cases
  repeat   two runs of 20 steps give the same bits
  bench    the median time of a step, as one line of JSON
  profile  the time of each kernel of a step

With no task it does them all, on the first visible GPU. The parameters are for the last three.`

var tasks = map[string]func(params.Config) error{"parity": checkOps, "golden": checkGolden, "repeat": repeat, "bench": bench, "profile": profile}

func main() {
	var chosen []string
	values := map[string]any{}
	for _, argument := range os.Args[1:] {
		if name, text, isParameter := strings.Cut(argument, "="); isParameter {
			var value any = text
			_ = json.Unmarshal([]byte(text), &value) // a bare word stays text
			values[name] = value
		} else if chosen = append(chosen, argument); tasks[argument] == nil {
			exit(2, help)
		}
	}
	config, err := params.Resolve(values)
	if err != nil {
		exit(2, err)
	}
	if chosen == nil {
		chosen = []string{"parity", "golden", "repeat", "bench", "profile"}
	}
	if err := onGPU(func(*cuda.Device) error { return nil }); err != nil {
		exit(1, err)
	}
	for _, name := range chosen {
		if failure := tasks[name](config); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		}
	}
	if err != nil {
		exit(1, err)
	}
}

func exit(status int, why any) {
	fmt.Fprintln(os.Stderr, why)
	os.Exit(status)
}

// anchor stays open, so that the driver does not build a context for each case.
var anchor *cuda.Device

// onGPU gives each piece of work a device of its own, and so frees its memory.
func onGPU(work func(*cuda.Device) error) error {
	d, err := cuda.Open(0)
	if err != nil {
		return err
	}
	if anchor == nil {
		anchor = d
		return work(d)
	}
	return errors.Join(work(d), d.Close())
}

func atPrecision(c params.Config, work func(*cuda.Device) error) func(*cuda.Device) error {
	return func(d *cuda.Device) error {
		if err := device.SetPrecision(d, c); err != nil {
			return err
		}
		return work(d)
	}
}

// tally runs cases, and goes on after one fails: a GPU's time is short, and the pattern says most.
type tally struct{ passed, failed int }

func (t *tally) check(name string, work func(*cuda.Device) error) {
	if err := onGPU(work); err != nil {
		t.failed++
		fmt.Printf("FAIL %s: %.600s\n", name, err)
	} else {
		t.passed++
	}
}

func (t *tally) close(task string) error {
	if fmt.Printf("%s: %d passed, %d failed\n", task, t.passed, t.failed); t.failed > 0 {
		return fmt.Errorf("%d cases failed", t.failed)
	}
	return nil
}

func checkOps(params.Config) error {
	var t tally
	for seed := range 3 {
		for _, c := range parity.Cases(seed) {
			t.check(c.String(), func(d *cuda.Device) error { return parity.Compare(c.Run(d), c.Run(reference.Device{}), cuda.Tolerance) })
		}
		t.check("half precision", func(d *cuda.Device) error { return d.UseHalf(reference.Device{}, seed) })
	}
	return t.close("parity")
}

func checkGolden(params.Config) error {
	var t tally
	values := golden.Read()
	for _, g := range values.SoftDTW {
		t.check("soft-DTW", func(d *cuda.Device) error { return g.Check(d) })
	}
	for _, g := range values.Models {
		t.check(g.Params.Name, func(d *cuda.Device) error { return g.Check(d, len(g.LossesUnderAdam)) })
	}
	return t.close("golden")
}

func repeat(c params.Config) error {
	var t tally
	c.Batch = 1
	batch := []model.Sample{golden.Sample(c)}
	t.check("repeat", atPrecision(c, func(d *cuda.Device) error {
		var runs [2][]model.Tensor
		for i := range runs {
			m, err := model.New(c, d)
			if err != nil {
				return err
			}
			m.Initialise(c.Seed)
			for step := range 20 {
				if _, err := m.Step(batch, step+1); err != nil {
					return err
				}
			}
			runs[i] = m.Weights()
		}
		if !reflect.DeepEqual(runs[0], runs[1]) {
			return errors.New("the weights differ")
		}
		return nil
	}))
	return t.close("repeat")
}

func bench(c params.Config) error {
	return onGPU(atPrecision(c, func(d *cuda.Device) error {
		step, err := benchmark.Steps(context.Background(), c, d, 5, time.Second)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"backend": d.Name(), "step_ms": float64(step.Microseconds()) / 1000})
	}))
}
