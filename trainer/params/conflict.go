package params

import (
	"fmt"

	"ablate/sweeps"
)

// Conflict is nil if c's values go together.
func (c Config) Conflict() *sweeps.Conflict {
	between := func(reason string, names ...string) *sweeps.Conflict {
		return &sweeps.Conflict{Names: names, Reason: reason}
	}
	switch {
	case (c.Transform == "mdct") != (c.Embedding == "lattice"):
		return between("the mdct transform and the lattice embedding go only with each other", "transform", "embedding")
	case (c.Transform == "ofdm") != c.Air():
		return between("the ofdm transform and the air embedding go only with each other", "transform", "embedding")
	case c.Air() && (c.ImageSize != 256 || !throughSound(&c) || c.NoiseSNR == nil || c.WaveformLoss != "l1"):
		return between("the air embedding needs image_size: 256, channel: waveform, waveform_loss: l1 and a noise_snr, such as 35",
			"embedding", "image_size", "channel", "waveform_loss", "noise_snr")
	case c.Luma && (c.Embedding == "multichannel" || c.Embedding == "lattice" || c.Air()):
		return between("luma does not go with the "+c.Embedding+" embedding, which has no pixel shuffle", "luma", "embedding")
	case c.Transform != "stft" && c.Carrier != "magnitude":
		return between("the "+c.Transform+" transform has only the magnitude carrier", "carrier", "transform")
	case c.Transform != "stft" && c.Container != "small":
		return between("the "+c.Transform+" transform has only the small container", "container", "transform")
	case !throughSound(&c) && c.NoiseSNR != nil:
		return between("noise_snr needs channel: waveform", "noise_snr", "channel")
	case !throughSound(&c) && c.BandLow > 0:
		return between("band_low needs channel: waveform", "band_low", "channel")
	case !throughSound(&c) && c.BandHigh < SampleRate/2:
		return between("band_high needs channel: waveform", "band_high", "channel")
	case c.BandLow >= c.BandHigh:
		return between("band_low must be below band_high", "band_low", "band_high")
	case c.WaveformLoss == "softdtw" && c.dtwCells() > 100e6:
		return between("soft-DTW would need over 100 million cells: lower dtw_band or raise dtw_frame",
			"dtw_band", "dtw_frame", "image_size", "waveform_loss")
	case ramps(&c) && c.RampStart >= c.RampEnd:
		return between("ramp_start must be before ramp_end", "ramp_start", "ramp_end")
	case c.Curriculum == "piecewise" && len(c.WetPoints) == 0:
		return between("the piecewise curriculum needs wet_points, such as [[0, 0], [4, 1]]", "wet_points")
	}
	return nil
}

func (c Config) dtwCells() int {
	if c.DTWFrame == 0 {
		return 1
	}
	frames := (c.Samples() + c.DTWFrame - 1) / c.DTWFrame
	return frames * (2*min(c.DTWBand, frames-1) + 1)
}

// StaysDry is not nil if the curriculum would still be in its dry phase at the last step.
// It needs epoch_steps: see WithData.
func (c Config) StaysDry() *sweeps.Conflict {
	last := float64(c.Steps()-1) / float64(c.EpochSteps)
	var name string
	var until float64
	switch c.Curriculum {
	case "steps", "linear", "cosine":
		name, until = "ramp_start", c.RampStart
	case "adaptive":
		name, until = "patience", c.Patience
	case "piecewise":
		name = "wet_points"
		wet := 0
		for wet < len(c.WetPoints) && c.WetPoints[wet][1] == 0 {
			wet++
		}
		if wet == len(c.WetPoints) {
			return &sweeps.Conflict{Names: []string{name}, Reason: "the piecewise curriculum would never leave its dry phase: every limit in wet_points is 0"}
		}
		if wet == 0 {
			return nil
		}
		until = c.WetPoints[wet-1][0]
	default:
		return nil
	}
	if last > until || last == until && c.Curriculum == "steps" {
		return nil
	}
	return &sweeps.Conflict{Names: []string{name, "epochs", "curriculum"}, Reason: fmt.Sprintf(
		"the %s curriculum would never leave its dry phase: %s keeps it dry until epoch %g, and epochs is %g. "+
			"Raise epochs or change %[2]s; for a shorter run with the same schedule, lower epoch_steps",
		c.Curriculum, name, until, c.Epochs)}
}
