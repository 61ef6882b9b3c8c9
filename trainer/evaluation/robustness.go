package evaluation

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"ablate/trainer/dataset"
	"ablate/trainer/model"
	"ablate/trainer/quality"
	"ablate/trainer/random"
)

// Modes are the ways of losing frames: in one run, or each by itself.
var Modes = []string{"block", "random"}

// Damaged is a model's mean score when a share of the stego spectrogram's frames is zeroed.
type Damaged struct {
	Mode       string
	Share      float64
	SSIM, PSNR float64
}

// Robustness scores each mode and share. The frames that a pair loses are the same for every model
// of one container, and a larger share loses all that a smaller one does.
// If sheet is not nil, it gets a row for each mode with what the first pair revealed.
func (b Bench) Robustness(ctx context.Context, frames int, shares []float64, sheet *Sheet, label string) ([]Damaged, error) {
	sums := make([]pictureSums, len(Modes)*len(shares))
	var damaged model.Planes
	err := b.each(ctx, 0, func(index int, pair *dataset.Pair) error {
		whole, err := b.Model.Evaluate(Sample(pair, 0))
		if err != nil {
			return err
		}
		for m, mode := range Modes {
			var row *SheetRow
			if index == 0 && sheet != nil {
				row = sheet.AddRow(fmt.Sprintf("%s (%s)", label, mode), pair.Secret)
			}
			for s, share := range shares {
				revealed := whole.Revealed
				if lost := lostFrames(mode, share, frames, index); len(lost) > 0 {
					damaged = without(damaged, whole.Stego, lost, frames)
					if revealed, err = b.Model.Reveal(damaged); err != nil {
						return err
					}
				}
				if err := sums[m*len(shares)+s].add(likeness(pair.Secret, revealed)); err != nil {
					return err
				}
				if row != nil {
					row.Add(revealed)
				}
			}
		}
		return nil
	})
	results := make([]Damaged, len(sums))
	for i, sum := range sums {
		results[i] = Damaged{Mode: Modes[i/len(shares)], Share: shares[i%len(shares)]}
		results[i].SSIM, results[i].PSNR = sum.means()
	}
	return results, err
}

func lostFrames(mode string, share float64, frames, pair int) []int {
	r := rand.New(random.New(fmt.Sprint("lost frames ", pair)))
	count := int(math.Round(share * float64(frames)))
	if mode == "random" {
		return r.Perm(frames)[:count]
	}
	lost := make([]int, count)
	start := int(r.Float64() * float64(frames-count+1))
	for i := range lost {
		lost[i] = start + i
	}
	return lost
}

// without copies planes of [bins, frames] into dst's memory, with the lost frames zeroed.
func without(dst, planes model.Planes, lost []int, frames int) model.Planes {
	if dst == nil {
		dst = make(model.Planes, len(planes))
	}
	for i, plane := range planes {
		dst[i] = append(dst[i][:0], plane...)
		for bin := dst[i]; len(bin) > 0; bin = bin[frames:] {
			for _, frame := range lost {
				bin[frame] = 0
			}
		}
	}
	return dst
}

// SheetPairs is how many pairs a sheet of one model shows.
const SheetPairs = 6

// InRooms takes every pair through each wet share. It gives the reverb/ metrics of each share,
// and a sheet of what the first pairs revealed.
func (b Bench) InRooms(ctx context.Context, shares []float64) ([]map[string]float64, *Sheet, error) {
	sums := make([]scores, len(shares))
	sheet := &Sheet{Columns: []string{"secret"}}
	for _, share := range shares {
		sheet.Columns = append(sheet.Columns, fmt.Sprintf("μ = %.4g", share))
	}
	err := b.each(ctx, 0, func(index int, pair *dataset.Pair) error {
		var row *SheetRow
		if index < SheetPairs {
			row = sheet.AddRow("", pair.Secret)
		}
		for i, share := range shares {
			out, err := b.Model.Evaluate(Sample(pair, float32(share)))
			if err == nil {
				err = sums[i].add(pair.Secret, out, likeness(pair.Secret, out.Revealed), quality.SNR(pair.Cover, out.Sent))
			}
			if err != nil {
				return err
			}
			if row != nil {
				row.Add(out.Revealed)
			}
		}
		return nil
	})
	metrics := make([]map[string]float64, len(shares))
	for i := range metrics {
		metrics[i] = map[string]float64{}
		sums[i].name("reverb/", metrics[i])
	}
	return metrics, sheet, err
}
