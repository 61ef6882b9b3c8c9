package plan

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"gopkg.in/yaml.v3"

	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

func sharedFile(t *testing.T, name string) string {
	folder := os.Getenv("ABLATE_TEST_SHARED")
	if folder == "" {
		t.Skip("ABLATE_TEST_SHARED is not set")
	}
	path, err := filepath.Abs(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesFromWandBUsers(t *testing.T) {
	files, _ := filepath.Glob(sharedFile(t, "wandb/*.y*ml"))
	p := newProject(t)
	p.equal(len(files) >= 4, true)
	for _, file := range files {
		text, err := os.ReadFile(file)
		p.check(err)
		var written struct {
			Program    string
			Parameters map[string]struct {
				Distribution string
				Min, Max     *float64
			}
		}
		p.check(yaml.Unmarshal(text, &written))
		unchanged := p.plan(file)
		if written.Program == "" {
			p.mentions(unchanged.Sweep.Setup.Runnable(), "--set program=")
			unchanged = p.plan(file, "program=train.py")
		}
		p.check(unchanged.Sweep.Setup.Runnable())
		trials := p.plan(file, "method=random", "run_cap=100").Trials
		for name, bounds := range written.Parameters {
			if bounds.Min == nil {
				continue
			}
			low, high := *bounds.Min, *bounds.Max
			if bounds.Distribution == "log_uniform" {
				low, high = math.Exp(low), math.Exp(high)
			}
			for _, value := range column(trials, name) {
				if x, err := strconv.ParseFloat(fmt.Sprint(value), 64); err != nil || x < low || x > high {
					t.Errorf("%s: %s is %v", file, name, value)
				}
			}
		}
	}
}

func TestBuiltinsHoldThePublishedTables(t *testing.T) {
	for _, c := range []struct {
		sweep, file string
		each        int
		renamed     map[string]string
	}{
		{"ablation", "pixinwav2-table1.csv", 1, map[string]string{
			"ssim": "val/ssim", "psnr": "val/psnr", "snr": "val/snr", "colour": "val/chroma", "published_waveform_loss": "val/waveform_loss"}},
		{"reverb", "reverb-table1.csv", 4, map[string]string{
			"reverb_snr": "reverb/snr", "reverb_ssim": "reverb/ssim", "reverb_psnr": "reverb/psnr",
			"dry_snr": "val/snr", "dry_ssim": "val/ssim", "dry_psnr": "val/psnr"}},
	} {
		file, err := os.Open(sharedFile(t, "published/"+c.file))
		p := project{T: t}
		p.check(err)
		table, err := csv.NewReader(file).ReadAll()
		p.check(err)
		p.check(file.Close())
		trials := p.plan(c.sweep).Trials
		p.equal(len(trials), c.each*(len(table)-1))
		for i, trial := range trials {
			row := table[1+i/c.each]
			p.equal(trial.Label, row[0])
			for j, name := range table[0][1:] {
				got := sweeps.Flatten(trial.Params)[name]
				if metric := c.renamed[name]; metric != "" {
					got = sweeps.Flatten(trial.Published)[metric]
				}
				p.equal(got, syntax.PlainScalar(row[1+j]))
			}
			if values := sweeps.Flatten(trial.Params); c.sweep == "ablation" {
				p.equal([]any{trial.Steps, values["dtw_frame"]}, []any{80000, map[any]any{"softdtw": 0}[values["waveform_loss"]]})
			}
		}
	}
}
