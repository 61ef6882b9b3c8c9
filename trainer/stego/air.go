package stego

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"os/exec"

	"ablate/internal/usage"
	"ablate/trainer/air"
	"ablate/trainer/media"
	"ablate/trainer/model"
)

// sendByAir puts a picture into a cover, whose start has been read. It changes a little more than that if the file goes on.
func sendByAir(settings air.Settings, secret, start []float32, file *media.Sound) ([]float32, error) {
	after := make([]float32, min(file.Samples(), air.Lead)-int64(len(start)))
	if err := file.Read(after, int64(len(start))); err != nil {
		return nil, err
	}
	return settings.Send(secret, append(start, after...)), nil
}

// revealByAir searches a whole recording.
func revealByAir(ctx context.Context, m *model.Model, path string) (image.Image, error) {
	file, err := openRecording(ctx, path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	reception, err := air.Find(func(dst []float32, offset int64) error {
		return errors.Join(ctx.Err(), file.Read(dst, offset))
	}, file.Samples())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, unreadable(path, err)
	case reception == nil:
		return nil, fmt.Errorf("no picture was found in %s (%.1f s at %d Hz). If one was played, record all 10 s of it, "+
			"at 32 kHz or more and without noise suppression, and keep the microphone still", path, seconds(file.Samples()), file.Rate)
	}
	revealed, err := m.Reveal(m.HearAir(reception))
	if err != nil {
		return nil, err
	}
	return media.Image(revealed), nil
}

// openRecording has ffmpeg decode what package media cannot.
func openRecording(ctx context.Context, path string) (*media.Sound, error) {
	file, err := media.OpenSound(path, media.Index{})
	if kind, _ := media.KindOfContent(path); err == nil || kind == media.PictureFile || errors.As(err, new(*fs.PathError)) {
		return file, err
	}
	if _, missing := exec.LookPath("ffmpeg"); missing != nil {
		return nil, fmt.Errorf("%w, or install ffmpeg", err)
	}
	decoded, failure := os.CreateTemp("", "ablate-*.wav")
	if failure != nil {
		return nil, failure
	}
	defer func() { _, _ = decoded.Close(), os.Remove(decoded.Name()) }() // an open file outlives its name
	// Only files: a playlist could otherwise make ffmpeg fetch addresses.
	output, failure := exec.CommandContext(ctx, "ffmpeg", "-nostdin", "-v", "error", "-y", "-protocol_whitelist", "file", "-i", "file:"+path,
		"-vn", "-ac", "1", "-ar", "44100", "-c:a", "pcm_f32le", "-rf64", "auto", "file:"+decoded.Name()).CombinedOutput()
	if failure != nil {
		return nil, usage.Errorf("ffmpeg cannot read it (%w): %s", failure, bytes.TrimSpace(output[max(len(output)-300, 0):]))
	}
	return media.OpenSound(decoded.Name(), media.Index{})
}
