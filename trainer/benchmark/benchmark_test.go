package benchmark

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"ablate/trainer/device"
	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/random"
)

// timed is a device that adds up the time of each kind of op.
type timed struct {
	ops.Device
	spent map[string]time.Duration
}

func (d timed) Bind(op ops.Op, call ops.Call) ops.Kernel {
	name := reflect.TypeOf(op).Name()
	if _, layer := op.(ops.Layer); layer {
		thin := !call.Out.Interleaved || op == ops.Down{} && !call.In[0].Interleaved
		name = map[bool]string{true: "thin", false: "wide"}[thin] + name
	}
	watch := func(name string, pass func()) func() {
		return func() {
			start := time.Now()
			pass()
			d.spent[name] += time.Since(start)
		}
	}
	kernel := d.Device.Bind(op, call)
	return ops.Kernel{Forward: watch(name+" forward", kernel.Forward), Backward: watch(name+" backward", kernel.Backward)}
}

// BenchmarkStep prints where a step's time goes. ABLATE_PARAMS, as JSON, chooses the model.
func BenchmarkStep(b *testing.B) {
	c := params.Default()
	if text := os.Getenv("ABLATE_PARAMS"); text != "" {
		if err := json.Unmarshal([]byte(text), &c); err != nil {
			b.Fatal(err)
		}
	}
	processor, err := device.Open("cpu", 0)
	if err != nil {
		b.Fatal(err)
	}
	d := timed{processor, map[string]time.Duration{}}
	m, err := model.New(c, d)
	if err != nil {
		b.Fatal(err)
	}
	m.Initialise(1)
	batch, step := make([]model.Sample, 1), 0
	redraw(&batch[0], c, random.New("benchmark"))
	train := func() {
		step++
		if _, err := m.Step(batch, step); err != nil {
			b.Fatal(err)
		}
	}
	for range warmUp {
		train()
	}
	times := map[string][]time.Duration{}
	for b.Loop() {
		clear(d.spent)
		start := time.Now()
		train()
		d.spent["whole step"] = time.Since(start)
		for name, spent := range d.spent {
			times[name] = append(times[name], spent)
		}
	}
	for name, all := range times {
		d.spent[name] = median(all)
	}
	for _, name := range slices.SortedFunc(maps.Keys(d.spent), func(x, y string) int { return int(d.spent[y] - d.spent[x]) }) {
		if share := float64(d.spent[name]) / float64(d.spent["whole step"]); share > 0.005 {
			fmt.Printf("%-22s %7.2f ms %4.0f%%\n", name, 1000*d.spent[name].Seconds(), 100*share)
		}
	}
}
