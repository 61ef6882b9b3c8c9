package file

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"ablate/internal/slots"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

func (r *reader) readResources() {
	var fields map[string]*syntax.Node
	if n := r.top["resources"]; n != nil && (r.Source.Old == nil || !n.HoldsAnchor()) { // 0.2.0 passed over such a key
		fields = n.Fields("resources", "cpus", "memory", "gpus")
	}
	if n := fields["cpus"]; n != nil {
		if r.CPUs, _ = n.Number("resources.cpus"); r.CPUs < 0.1 || r.CPUs > 4096 {
			n.Refuse("resources.cpus must be from 0.1 to 4096, not %s", n.Shown())
		}
	}
	if n := fields["memory"]; n != nil {
		text := n.Word("resources.memory")
		bytes, err := humanize.ParseBytes(text)
		if r.Memory = int64(bytes); err != nil || bytes == 0 || bytes > 1<<50 || syntax.IsNumber(text) {
			n.Refuse("resources.memory must be a size with its unit, such as 500MB or 16GiB, not %s", n.Shown())
		}
	}
	n, exact := fields["gpus"]
	if !exact {
		n = r.top["gpus"]
	} else if r.top["gpus"] != nil {
		n.Refuse("gpus is also set at %s; keep one of the two", r.Places["gpus"])
	}
	if n == nil {
		return
	}
	gpus, _ := n.Number("gpus")
	if fraction := gpus >= 0.01 && gpus < 1; fraction || exact {
		r.Share, r.NoGPU = min(gpus, 1), gpus == 0
	}
	switch r.GPUs = int(math.Ceil(gpus)); {
	case gpus < 0 || gpus > 1024 || gpus != math.Trunc(gpus) && (gpus < 0.01 || gpus > 1):
		n.Refuse("gpus must be a whole number from 0 to 1024, or a fraction of one GPU from 0.01, not %s", n.Text)
	case r.GPUs > 1 && r.rules.OneGPU:
		n.Refuse("%s uses one GPU a trial", r.rules.Title)
	case r.NoGPU && r.GPUOnly:
		n.Refuse("resources.gpus is 0, but gpu_only asks for a GPU")
	}
	r.GPUOnly = r.GPUOnly || r.GPUs > 0
}

// writeResources is the value of the key resources. A number of GPUs that goes by slots is not part of it.
func writeResources(need slots.Need) (fields literal.Map) {
	if need.CPUs > 0 {
		fields = append(fields, literal.Entry{Key: "cpus", Value: need.CPUs})
	}
	if need.Memory > 0 {
		fields = append(fields, literal.Entry{Key: "memory", Value: exactSize(uint64(need.Memory))})
	}
	if need.Share > 0 || need.NoGPU {
		fields = append(fields, literal.Entry{Key: "gpus", Value: need.Share * float64(need.GPUs)})
	}
	return fields
}

func exactSize(bytes uint64) string {
	for _, text := range []string{humanize.IBytes(bytes), humanize.Bytes(bytes)} {
		if parsed, _ := humanize.ParseBytes(text); parsed == bytes {
			return text
		}
	}
	return fmt.Sprint(bytes, " B")
}
