package figures

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/plot"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/trainer/media"
)

const label = "<script> =1+1 a|b_c 5% & 学習 Привет"

// texts parses an SVG, and gives what it shows as text.
func texts(t *testing.T, svg []byte) (found []string) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		}
		resultstest.Check(t, err)
		if text, ok := token.(xml.CharData); ok {
			found = append(found, string(text))
		}
	}
}

func TestEveryKindInEveryFormat(t *testing.T) {
	var picture bytes.Buffer
	resultstest.Check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	sound := media.EncodeWAV(make([]float32, 4000))
	db := resultstest.Open(t)
	s := resultstest.Add(t, db, "rows: [{label: '"+label+"', curriculum: linear}, {label: dry}]\nseeds: [1, 2]", func(trial *results.Trial) resultstest.Run {
		curve := []float64{0.1, 0.2 * float64(trial.Seed), 0.01 * float64(len(trial.Label))}
		return resultstest.Run{
			Curves: map[string][]float64{"val/ssim": curve, "val/snr": curve, "reverb/ssim": curve, "train/wet_limit": curve},
			Media:  map[string][]byte{"secret": picture.Bytes(), "revealed": picture.Bytes(), "cover": sound, "stego": sound},
		}
	})
	s.Workloads = sweeps.Workloads{Trainer{}}
	if _, err := plot.Save(t.Context(), s, "robustness", plot.Options{}, t.TempDir()); !errors.Is(err, plot.ErrNothing) || !usage.Is(err) {
		t.Errorf("without a study: %v", err)
	}
	first, err := db.FindTrial(t.Context(), s.Trials[0].ID)
	resultstest.Check(t, err)
	resultstest.Check(t, db.SaveRobustness(first.Key, []store.Robustness{{Mode: "block", SSIM: 0.5, PSNR: 20}, {Mode: "block", Share: 0.5, SSIM: 0.2, PSNR: 9}}))

	paths, err := plot.Save(t.Context(), s, "", plot.Options{}, filepath.Join(t.TempDir(), "new"))
	if err != nil || len(paths) != 3*6 {
		t.Fatalf("got %v, %v", paths, err)
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		resultstest.Check(t, err)
		if strings.HasSuffix(path, ".png") {
			if size, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || size.Width != 1400 {
				t.Errorf("%s: %+v, %v", path, size, err)
			}
		} else if strings.HasSuffix(path, ".pdf") {
			if bytes.Contains(file, []byte("/Subtype /Image")) != strings.Contains(path, "-example") {
				t.Errorf("%s: the example, and only it, has pictures", path)
			}
		} else if shown := strings.Join(texts(t, file), "\n"); !strings.Contains(shown, label) && !strings.Contains(path, "-effects") || !strings.Contains(shown, "synthetic data") {
			t.Errorf("%s shows %q", path, shown)
		}
	}
}

func TestTheSpectrogramFindsATone(t *testing.T) {
	tone := make([]float64, 4000)
	for i := range tone {
		tone[i] = math.Sin(2 * math.Pi * 40 * float64(i) / frameSize)
	}
	column := spectrogram(tone)[:frameSize/2]
	if bin := slices.Index(column, slices.Max(column)); bin != 40 {
		t.Errorf("the loudest bin is %d", bin)
	}
}
