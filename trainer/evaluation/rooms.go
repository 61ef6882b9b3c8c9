package evaluation

import (
	"context"
	"fmt"

	"ablate/trainer/dataset"
)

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
			out, err := b.score(&sums[i], pair, float32(share))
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
