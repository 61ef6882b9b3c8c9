package figures

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"math/cmplx"
	"slices"

	"github.com/mjibson/go-dsp/fft"
	"github.com/mjibson/go-dsp/window"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results/plot"
	"ablate/trainer/media"
	"ablate/trainer/params"
)

const (
	frameSize = 512
	columns   = 400 // of a spectrogram or a waveform
	decibels  = 90  // the range of the colours
)

// addSounds adds both log-spectrograms on one colour scale, above both waveforms on one axis.
func addSounds(f *plot.Figure, coverFile, stegoFile []byte) error {
	cover, coverErr := decodeWAV(coverFile)
	stego, stegoErr := decodeWAV(stegoFile)
	if err := errors.Join(coverErr, stegoErr); err != nil {
		return err
	}
	sounds, names := [][]float64{cover, stego}, []string{"cover", "stego"}
	levels := [][]float64{spectrogram(cover), spectrogram(stego)}
	loudest := max(slices.Max(levels[0]), slices.Max(levels[1]))
	peak := max(slices.Max(slices.Concat(sounds...)), -slices.Min(slices.Concat(sounds...)), 1e-4)
	panels := make([]*gonum.Plot, 4)
	for i, sound := range sounds {
		seconds := float64(len(sound)) / params.SampleRate
		panels[i] = plot.NewPanel(names[i]+" log-spectrogram", "", "frequency (kHz)")
		panels[i].Add(plotter.NewImage(coloured(levels[i], loudest), 0, 0, seconds, params.SampleRate/2e3))
		panels[2+i] = plot.NewPanel(names[i]+" waveform", "time (s)", "amplitude")
		panels[2+i].Add(&plotter.Polygon{XYs: []plotter.XYs{envelope(sound)}, Color: plot.Palette[i], LineStyle: draw.LineStyle{Color: plot.Palette[i], Width: 0.3}})
		panels[2+i].X.Max, panels[2+i].Y.Min, panels[2+i].Y.Max = seconds, -1.05*peak, 1.05*peak
	}
	f.Arrange(panels, 2, 125)
	f.Note(fmt.Sprintf("The spectrograms share one scale: black is %d dB below white.", decibels))
	return nil
}

// decodeWAV reads the trainer's own sounds: mono, 16 bits, after a header of fixed size.
func decodeWAV(file []byte) ([]float64, error) {
	pcm := file[min(len(file), len(media.WAVHeader(0))):]
	sound := make([]float64, len(pcm)/2)
	if len(sound) < frameSize {
		return nil, fmt.Errorf("%d samples are too few", len(sound))
	}
	for i := range sound {
		sound[i] = float64(int16(binary.LittleEndian.Uint16(pcm[2*i:]))) / 32768
	}
	return sound, nil
}

// spectrogram is [columns, frameSize/2] levels in dB.
func spectrogram(sound []float64) []float64 {
	var levels []float64
	for column := range columns {
		start := column * (len(sound) - frameSize) / (columns - 1)
		frame := slices.Clone(sound[start : start+frameSize])
		window.Apply(frame, window.Hann)
		for _, bin := range fft.FFTReal(frame)[:frameSize/2] {
			levels = append(levels, 20*math.Log10(cmplx.Abs(bin)+1e-9))
		}
	}
	return levels
}

func coloured(levels []float64, loudest float64) image.Image {
	const bins = frameSize / 2
	picture := image.NewPaletted(image.Rect(0, 0, columns, bins), moreland.ExtendedBlackBody().Palette(64).Colors())
	for i, level := range levels {
		picture.SetColorIndex(i/bins, bins-1-i%bins, uint8(max(0, 1+(level-loudest)/decibels)*63))
	}
	return picture
}

// envelope outlines the highest and lowest sample of each column.
func envelope(sound []float64) plotter.XYs {
	var upper, lower plotter.XYs
	for column := range columns {
		start := column * len(sound) / columns
		part, x := sound[start:(column+1)*len(sound)/columns], float64(start)/params.SampleRate
		upper, lower = append(upper, plotter.XY{X: x, Y: slices.Max(part)}), append(lower, plotter.XY{X: x, Y: slices.Min(part)})
	}
	slices.Reverse(lower)
	return append(upper, lower...)
}
