package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"ablate/results"
	"ablate/results/resultstest"
)

// largeSweep has 10,000 trials, no two of which share a row.
const largeSweep = `
name: large
parameters:
  embedding: [stretch, replicate, w-replicate, ws-replicate, multichannel]
  container: [small, large]
  beta: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95]
  lr: [1e-5, 3e-5, 1e-4, 2e-4, 3e-4, 5e-4, 1e-3, 2e-3, 3e-3, 1e-2]
  width: [16, 32, 48, 64, 80, 96, 112, 128, 144, 160]
`

// fillLargeHome gives each trial 50 points of 20 metrics, 10 million in all.
func fillLargeHome(b *testing.B, home string) {
	metrics := strings.Fields(`train/loss train/image_loss train/spectrogram_loss train/waveform_loss train/wet_limit train/extra
		val/loss val/waveform_loss val/ssim val/psnr val/snr val/chroma wav/ssim wav/psnr
		reverb/loss reverb/waveform_loss reverb/ssim reverb/psnr reverb/snr reverb/chroma`)
	random := rand.New(rand.NewPCG(1, 2))
	resultstest.Add(b, resultstest.OpenAt(b, home), largeSweep, func(t *results.Trial) resultstest.Run {
		curves := map[string][]float64{}
		for _, metric := range metrics {
			level := (t.Params["beta"].(float64) + random.Float64()) / 2
			for i := range 50 {
				curves[metric] = append(curves[metric], level*float64(i)/float64(i+5)+0.01*random.NormFloat64())
			}
		}
		return resultstest.Run{Curves: curves}
	})
}

// BenchmarkLargeSweep times the dashboard, from the request for a page until it is painted.
// The home is kept for the next run if ABLATE_TEST_LARGE_HOME names a folder.
func BenchmarkLargeSweep(b *testing.B) {
	home := cmp.Or(os.Getenv("ABLATE_TEST_LARGE_HOME"), b.TempDir())
	if _, err := os.Stat(filepath.Join(home, "results.db")); err != nil {
		resultstest.Check(b, os.MkdirAll(home, 0o755))
		fillLargeHome(b, home)
	}
	server := exec.Command(binary, "dashboard", "--listen", "0", "--home", home)
	output, err := server.StdoutPipe()
	resultstest.Check(b, cmp.Or(err, server.Start()))
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	address, err := bufio.NewReader(output).ReadString('\n')
	resultstest.Check(b, err)
	for _, page := range []struct{ name, view, ready string }{
		{"sweeps", "", ".sweeps a"}, {"curves", "sweep=large", ".series"}, {"parallel", "sweep=large&tab=parallel", "canvas"},
	} {
		b.Run("dashboard "+page.name, func(b *testing.B) {
			tab := newBrowser(b)
			for b.Loop() {
				tab.do(chromedp.Navigate("about:blank"), chromedp.Navigate(strings.TrimSpace(address)+"#"+page.view))
				tab.await(fmt.Sprintf("all(%q).length > 0", page.ready), "true")
				_, err := chromedp.Run(tab.ctx, chromedp.CaptureScreenshot())
				resultstest.Check(b, err)
			}
		})
	}
}
