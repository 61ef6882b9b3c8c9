package sweeps

// SystemPrefix starts the names that a trial gets unasked. Tables leave them out unless they are named.
const SystemPrefix = "sys/"

// The texts in which a worker stores what a program told its loggers.
const (
	SettingsText = SystemPrefix + "settings" // an object of the settings that it resolved, by dotted names
	SummaryText  = SystemPrefix + "summary"  // an object that gives min or max for the metric whose best value it asked for
)

// Usage is what a trial or an attempt has used of its machine.
type Usage struct {
	Seconds, CPUSeconds float64
	Memory, GPUMemory   int64 // peaks in bytes; 0 if unknown
}

// Metrics names what is known.
func (u Usage) Metrics() map[string]float64 {
	metrics := map[string]float64{SystemPrefix + "seconds": u.Seconds}
	if u.Memory > 0 {
		metrics[SystemPrefix+"cpu_seconds"], metrics[SystemPrefix+"peak_memory_mb"] = u.CPUSeconds, float64(u.Memory)/1e6
	}
	if u.GPUMemory > 0 {
		metrics[SystemPrefix+"gpu_memory_mb"] = float64(u.GPUMemory) / 1e6
	}
	return metrics
}

// Span is the first and the last step of what a trial has reported under a name.
type Span struct{ First, Last int64 }
