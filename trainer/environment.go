package trainer

import (
	"cmp"
	"context"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"ablate/activities/report"
	"ablate/internal/usage"
	"ablate/trainer/dataset"
	"ablate/trainer/device"
	"ablate/trainer/params"
)

// TrainFromEnvironment trains the job that a worker describes in ABLATE_ variables.
func TrainFromEnvironment(ctx context.Context, send func(report.Report) error) error {
	config, err := params.Parse([]byte(cmp.Or(os.Getenv("ABLATE_PARAMS"), "{}")))
	if err != nil {
		return err
	}
	threads, err := number("ABLATE_THREADS", float64(runtime.GOMAXPROCS(0)))
	if err != nil {
		return err
	}
	seconds, err := number("ABLATE_CHECKPOINT_EVERY", 30)
	if err != nil {
		return err
	}
	cache, err := dataset.CacheIn(os.Getenv("ABLATE_CACHE_DIR"))
	if err != nil {
		return err
	}
	job := Job{
		Config: config, Data: dataset.Synthetic(), Threads: max(int(threads), 1), Cache: cache, Report: send,
		CheckpointDir: os.Getenv("ABLATE_CHECKPOINT_DIR"), CheckpointEvery: time.Duration(seconds * float64(time.Second)),
		MediaDir: os.Getenv("ABLATE_MEDIA_DIR"),
	}
	if path := os.Getenv("ABLATE_DATA"); path != "" {
		manifest, err := os.ReadFile(path)
		if err == nil {
			job.Data, err = dataset.Parse(manifest)
		}
		if err != nil {
			return err
		}
	}
	// The device's threads spin between kernels, and would keep the reading of data waiting for the scheduler.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), job.Threads+1))
	if job.Device, err = device.Open(os.Getenv("ABLATE_DEVICE"), job.Threads); err != nil {
		return err
	}
	defer func() { _ = job.Device.Close() }()
	if err := device.SetPrecision(job.Device, config); err != nil {
		return err
	}
	return Train(ctx, job)
}

func number(variable string, otherwise float64) (float64, error) {
	text := os.Getenv(variable)
	if text == "" {
		return otherwise, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value < 0 || math.IsNaN(value) {
		return 0, usage.Errorf("%s is %q, and must be a number from 0 up", variable, text)
	}
	return min(value, 1e9), nil
}
