// Package stego hides a picture in an ordinary sound file, and reveals it from that file alone.
// The picture is in the file's first Config.Samples samples.
package stego

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"math"

	"ablate/internal/usage"
	"ablate/trainer/evaluation"
	"ablate/trainer/media"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/quality"
)

// Hidden is a picture in a sound, scored by what Reveal will get from its file.
type Hidden struct {
	SSIM, PSNR  float64
	SNR         float64 // of the part that carries the picture
	Correlation float64 // of the revealed picture with the secret; NaN if the secret is blank
	Cover       *media.Sound

	config    params.Config
	coverPath string
	sent      []float32
}

// Hide puts a picture into the start of a cover. The caller closes the result's Cover.
func Hide(m *model.Model, c params.Config, picturePath, coverPath string) (h *Hidden, err error) {
	picture, err := media.ReadPicture(picturePath)
	if err != nil {
		return nil, unreadable(picturePath, err)
	}
	secret := make([]float32, 3*c.ImageSize*c.ImageSize)
	media.Levels(secret, picture.Square(c.ImageSize))
	file, cover, err := start(c, coverPath)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	switch {
	case media.Silent(cover):
		return nil, usage.Errorf("%s: its first %.2f s are digital silence, which hides nothing: trim it, or choose another cover", coverPath, seconds(int64(len(cover))))
	case file.Samples() > media.MaxWAVSamples:
		return nil, usage.Errorf("%s is too long for a WAV file", coverPath)
	}

	var out model.Outcome
	if c.Air() {
		out.Sent, err = sendByAir(model.AirSettings(c), secret, cover, file)
	} else { // the channel's noise does not reach the sent sound, so any will do
		out, err = m.Evaluate(model.Sample{Secret: secret, Cover: cover, Noise: cover})
	}
	if err != nil {
		return nil, err
	}
	sent := media.Rounded(out.Sent)
	revealed, err := evaluation.RevealFrom(m, sent)
	if err != nil {
		return nil, err
	}
	revealed = media.Quantised(revealed)
	return &Hidden{
		SSIM: quality.SSIM(secret, revealed), PSNR: quality.PSNR(secret, revealed), SNR: quality.SNR(cover, sent),
		Correlation: quality.Correlation(secret, revealed), Cover: file, config: c, coverPath: coverPath, sent: sent,
	}, nil
}

// DefaultMinSSIM is well above what a model that cannot pass through sound gets, about 0.07.
const DefaultMinSSIM = 0.25

// A smooth picture has a high SSIM with plain grey, which is all that a model that sends nothing reveals.
// So the revealed picture must also vary with the secret or, if that is blank, be near it.
const minCorrelation, minBlankPSNR = 0.5, 20

// Lost says why the picture would not survive in the file, or is nil. A minSSIM of 0 accepts anything.
func (h *Hidden) Lost(minSSIM float64) error {
	var why string
	switch blank := math.IsNaN(h.Correlation); {
	case minSSIM == 0:
		return nil
	case !(h.SSIM >= minSSIM):
		why = fmt.Sprintf("its SSIM is under %g", minSSIM)
	case h.Correlation < minCorrelation || blank && h.PSNR < minBlankPSNR:
		why = "what is revealed bears little likeness to it"
	default:
		return nil
	}
	advice := "Train the model for longer or with a higher beta, or try another cover."
	if h.config.Air() {
		advice = "Try a louder cover with less treble, or --set sound_snr=15."
	} else if h.config.Channel == "spectrogram" {
		advice = "This model was trained with channel: spectrogram, as the published ones were, so its watermark never had to " +
			"pass through sound. `ablate run wav` trains one that keeps the picture."
	}
	return fmt.Errorf("the picture would be lost in the sound file: %s (SSIM %.3f, PSNR %.1f dB, SNR %.1f dB). No file was written.\n%s",
		why, h.SSIM, h.PSNR, h.SNR, advice)
}

// WriteWAV writes the sound that carries the picture, and then the rest of the cover.
func (h *Hidden) WriteWAV(ctx context.Context, w io.Writer) error {
	total := h.Cover.Samples()
	pcm := media.AppendPCM(media.WAVHeader(total), h.sent)
	buffer := make([]float32, min(total, 1<<18))
	for at := int64(len(h.sent)); ; at += int64(len(buffer)) {
		if _, err := w.Write(pcm); err != nil || at >= total {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		part := buffer[:min(total-at, int64(len(buffer)))]
		if err := h.Cover.Read(part, at); err != nil {
			return unreadable(h.coverPath, err)
		}
		pcm = media.AppendPCM(pcm[:0], part)
	}
}

// Reveal reads the picture from the start of a sound file or, if the model sends by air, from anywhere in it.
func Reveal(ctx context.Context, m *model.Model, c params.Config, path string) (image.Image, error) {
	if c.Air() {
		return revealByAir(ctx, m, path)
	}
	file, sound, err := start(c, path)
	if err != nil {
		return nil, err
	}
	file.Close()
	revealed, err := evaluation.RevealFrom(m, sound)
	if err != nil {
		return nil, err
	}
	return media.Image(revealed), nil
}

// start opens a sound and reads the part that carries a picture.
func start(c params.Config, path string) (*media.Sound, []float32, error) {
	file, err := media.OpenSound(path, media.Index{})
	if err != nil {
		return nil, nil, unreadable(path, err)
	}
	sound := make([]float32, c.Samples())
	if file.Samples() < int64(len(sound)) {
		file.Close()
		return nil, nil, usage.Errorf("%s is too short: it lasts %.3f s (%d samples at 44.1 kHz), and a picture of size %d needs %.3f s (%d)",
			path, seconds(file.Samples()), file.Samples(), c.ImageSize, seconds(int64(len(sound))), len(sound))
	}
	if err := file.Read(sound, 0); err != nil {
		file.Close()
		return nil, nil, unreadable(path, err)
	}
	media.Clamp(sound)
	return file, sound, nil
}

func seconds(samples int64) float64 { return float64(samples) / params.SampleRate }

func unreadable(path string, err error) error {
	if errors.As(err, new(*fs.PathError)) {
		return usage.Errorf("%w", err)
	}
	return usage.Errorf("%s: %w", path, err)
}
