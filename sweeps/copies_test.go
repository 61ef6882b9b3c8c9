package sweeps

import (
	"strings"
	"testing"
)

func TestTimingsAreKnownByName(t *testing.T) {
	for want, names := range map[bool]string{
		true: "time epoch_time trainTime train_runtime _timestamp elapsed duration_s throughput it/s s/it samples_per_second eval/steps_per_sec " +
			"tokens/s step_ms latency_p99 memory peak_mem_MB sys/disk system.load gpu_util fps",
		false: "loss val/acc accuracy lr epoch score time_loss memory_accuracy timesteps total_timesteps grad_norm tokens params f1 systematic",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsTiming(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}
