package workload

import "testing"

// The scores are those of real trials, from docs/reproduction.md.
func TestVoid(t *testing.T) {
	for _, c := range []struct {
		step      int64
		psnr, snr float64
		want      string
	}{
		{7000, 18.9, 24.5, ""}, {7000, 15.2, 25.3, ""}, {10000, 21, 56.3, ""}, {4000, 20.5, 5.9, ""},
		{7000, 11.9, 69.1, "sends nothing"}, {4000, 11.9, 39.2, "sends nothing"},
		{7000, -232, -101.7, "blew up"}, {7000, 9.8, 12.1, "blew up"},
		{20, 6, 40, ""},
	} {
		if got := void(c.step, map[string]float64{"val/psnr": c.psnr, "val/snr": c.snr}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
