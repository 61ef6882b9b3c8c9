package e2e

import (
	"bytes"
	endian "encoding/binary"
	"encoding/json"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/results/store"
	"ablate/trainer/media"
	"ablate/trainer/quality"
	"ablate/trainer/synthetic"
)

const modelsSweep = `
parameters: {image_size: 64, width: 16, epochs: 1, validation_size: 8}
rows:
  - {label: audible, embedding: multichannel, channel: waveform, beta: 0.95, lr: 0.003, epoch_steps: 500}
  - {label: published, embedding: ws-replicate, luma: true, lr: 0.003, epoch_steps: 500}
`

// modelFiles is a project with two trained models, and files that neither has seen.
type modelFiles struct {
	*project
	trials              map[string]trialRow
	secret, cover, room []float32
}

func TestUsingModels(t *testing.T) {
	m := modelFiles{project: newProject(t), trials: map[string]trialRow{}}
	m.run("run", m.write("models.yaml", modelsSweep))
	for _, trial := range m.project.trials("models") {
		m.trials[trial.Label] = trial
		m.run("export", trial.ID[:8], "-o", trial.Label+".safetensors")
	}
	r, pixels := rand.New(rand.NewPCG(1, 2)), make([]uint8, 3*64*64)
	m.secret, m.cover, m.room = make([]float32, len(pixels)), make([]float32, 300_000), make([]float32, 9000)
	synthetic.Picture(pixels, 64, r)
	synthetic.Sound(m.cover, r)
	synthetic.Room(m.room, r)
	media.Levels(m.secret, pixels)
	m.cover, m.room = media.Rounded(m.cover), media.Rounded(m.room)
	var picture bytes.Buffer
	check(t, png.Encode(&picture, media.Image(m.secret)))
	m.write("secret.png", picture.String())
	m.write("cover.wav", string(media.EncodeWAV(m.cover)))
	m.write("room.wav", string(media.EncodeWAV(m.room)))

	for name, test := range map[string]func(modelFiles){
		"eval of a trial is its last validation": modelFiles.evalRepeatsValidation,
		"eval agrees with PyTorch":               modelFiles.evalAgreesWithPyTorch,
		"eval through rooms":                     modelFiles.evalThroughRooms,
		"hide and reveal":                        modelFiles.hideAndReveal,
		"refusals":                               modelFiles.refusals,
		"robustness":                             modelFiles.robustness,
	} {
		t.Run(name, func(t *testing.T) {
			p := *m.project
			p.t = t
			test(modelFiles{&p, m.trials, m.secret, m.cover, m.room})
		})
	}
}

func (m modelFiles) evalRepeatsValidation() {
	var got map[string]float64
	m.json(&got, "eval", m.trials["published"].ID)
	for name, want := range m.trials["published"].Metrics {
		if !strings.HasPrefix(name, "train/") && got[name] != want {
			m.t.Errorf("%s is %v, and was %v in training", name, got[name], want)
		}
	}
}

func (m modelFiles) evalAgreesWithPyTorch() {
	python := needVariable(m.t, "ABLATE_TEST_PYTHON")
	here, err := os.Getwd()
	check(m.t, err)
	m.env = append(slices.Clip(m.env), "PYTHONPATH="+filepath.Join(here, "../bench/peer"))
	for name, values := range map[string][]float32{"secret.f32": m.secret, "cover.f32": m.cover, "room.f32": m.room} {
		raw, err := endian.Append(nil, endian.LittleEndian, values)
		check(m.t, err)
		m.write(name, string(raw))
	}
	for label := range m.trials {
		file := label + ".safetensors"
		var want map[string]float64
		peer := m.startProgram(python, "-B", filepath.Join(here, "testdata/peer_eval.py"), file, "secret.f32", "cover.f32", "room.f32", "0.4").wait()
		check(m.t, json.Unmarshal([]byte(peer.stdout), &want))
		var got map[string]any
		m.json(&got, "eval", file, "--image", "secret.png", "--audio", "cover.wav", "--response", "room.wav", "--wet", "0.4")
		for name, value := range want {
			if ours, _ := got[name].(float64); !(math.Abs(ours-value) <= 1e-3*math.Abs(value)+1e-4*float64(strings.Count(name, "ssim"))) {
				m.t.Errorf("%s: %s is %v, and %v in PyTorch", label, name, got[name], value)
			}
		}
	}
}

func (m modelFiles) evalThroughRooms() {
	var got struct {
		Dry   float64              `json:"val/ssim"`
		ByWet []map[string]float64 `json:"by_wet"`
	}
	m.json(&got, "eval", "published.safetensors", "--image", ".", "--audio", "cover.wav", "--pairs", "3", "--wet", "0,0.5,1", "--sheet", "../rooms.png")
	if len(got.ByWet) != 3 || got.ByWet[0]["reverb/ssim"] != got.Dry || got.ByWet[2]["reverb/ssim"] >= got.Dry {
		m.t.Errorf("got %+v", got)
	}
	m.mustBePNG("../rooms.png")
}

func (m modelFiles) mustBePNG(name string) {
	_, err := png.Decode(strings.NewReader(m.read(name)))
	check(m.t, err)
}

func (m modelFiles) hideAndReveal() {
	var printed map[string]float64
	m.json(&printed, "hide", "audible.safetensors", "secret.png", "cover.wav", "-o", "sent.wav")
	const carrying = 44 + 2*16880
	if sent, cover := m.read("sent.wav"), m.read("cover.wav"); sent[:44] != cover[:44] || sent[carrying:] != cover[carrying:] {
		m.t.Error("the cover's length or its later part has changed")
	}
	m.run("reveal", m.trials["audible"].ID, "sent.wav", "-o", "../revealed.png")
	picture, err := media.ReadPicture(filepath.Join(m.dir, "../revealed.png"))
	check(m.t, err)
	revealed := make([]float32, len(m.secret))
	media.Levels(revealed, picture.Square(64))
	if got := quality.SSIM(m.secret, revealed); got != printed["wav/ssim"] || got < 0.4 {
		m.t.Errorf("the revealed file has SSIM %g, and hide printed %v", got, printed)
	}
}

func (m modelFiles) refusals() {
	m.write("bad/short.wav", string(media.EncodeWAV(m.cover[:16879])))
	m.write("bad/silent.wav", string(media.EncodeWAV(make([]float32, 20000))))
	m.write("bad/cut.safetensors", m.read("audible.safetensors")[:9999])
	for _, c := range []struct {
		command string
		status  int
		says    string
	}{
		{"hide published.safetensors secret.png cover.wav -o out", 1, "channel: spectrogram"},
		{"hide audible.safetensors secret.png cover.wav -o out --min-ssim 0.999", 1, "would be lost"},
		{"hide audible.safetensors secret.png bad/short.wav -o out", 2, "too short"},
		{"hide audible.safetensors secret.png bad/silent.wav -o out", 2, "digital silence"},
		{"hide audible.safetensors cover.wav secret.png -o out", 2, "not a picture"},
		{"hide audible.safetensors secret.png cover.wav -o ./cover.wav", 2, "destroy an input"},
		{"hide audible.safetensors secret.png cover.wav -o out.MP3", 2, "always a .wav file"},
		{"reveal bad/cut.safetensors cover.wav -o out", 2, "not a whole safetensors file"},
		{"reveal audible.safetensors cover.wav -o out --set width=32", 2, "has shape"},
		{"eval audible.safetensors --image secret.png", 2, "--audio"},
		{"eval audible.safetensors --image secret.png --audio cover.wav --wet 2", 2, "from 0 to 1"},
		{"export ffffffff -o out", 2, "no trial"},
	} {
		o := m.try(strings.Fields(c.command)...)
		if mustContain(m.t, o.stderr, c.says); o.status != c.status || m.read("out") != "" {
			m.t.Errorf("%s: status %d, want %d and no file", c.command, o.status, c.status)
		}
	}
}

func (m modelFiles) robustness() {
	var rows []struct {
		Label, Mode string
		Share, SSIM float64
	}
	m.json(&rows, "robustness", "models", "--shares", "0,0.5", "--sheet", "../lost.png")
	for _, row := range rows {
		whole := m.trials[row.Label].Metrics["val/ssim"].(float64)
		if row.Share == 0 && row.SSIM != whole || row.Share > 0 && row.SSIM >= whole {
			m.t.Errorf("%+v, and val/ssim is %g", row, whole)
		}
	}
	db, err := store.OpenReadOnly(filepath.Join(m.home, "results.db"))
	check(m.t, err)
	defer func() { _ = db.Close() }()
	var stored int
	if check(m.t, db.DB().QueryRow("SELECT count(*) FROM robustness").Scan(&stored)); stored != 8 || len(rows) != 8 {
		m.t.Errorf("%d rows printed and %d stored, want 8", len(rows), stored)
	}
	m.mustBePNG("../lost.png")
}

func TestCost(t *testing.T) {
	type cost struct {
		Label      string
		Parameters int
		GMAC       float64
	}
	p := newProject(t)
	var paper struct{ Rows []cost }
	p.json(&paper, "cost")
	parameters := []int{962_128, 1_924_259, 962_128, 962_132, 962_715, 974_863, 962_128, 962_128, 962_144, 966_231, 1_029_823}
	for i, change := range []float64{0, 100, 0, 0, -32.89, -81.68, 200, 200, 200, -30.23, -73.20} {
		if row := paper.Rows[i]; row.Parameters != parameters[i] || math.Abs(row.GMAC/(34.6*(1+change/100))-1) > 0.02 {
			t.Errorf("got %+v, want %d parameters and 34.6 GMAC %+g%%", row, parameters[i], change)
		}
	}
	var one cost
	if p.json(&one, "cost", "--set", "embedding=multichannel"); one.Parameters != 974_863 {
		t.Errorf("multichannel: %+v", one)
	}
	var rows []cost
	if p.json(&rows, "cost", "ablation"); len(rows) != 33 || rows[10].Label != "11" || rows[10].Parameters != 1_924_259 {
		t.Errorf("ablation: %+v", rows)
	}
}

func TestEvalNeverTakesOtherDataForATrialsOwn(t *testing.T) {
	p := newProject(t)
	p.run("run", p.write("s.yaml", "parameters: {image_size: 64, width: 16, epochs: 1, epoch_steps: 1, validation_size: 1}"))
	first := p.trials("s")[0].ID
	for i, name := range []string{"sounds/a.wav", "sounds/b.wav"} {
		sound := make([]float32, 20_000)
		synthetic.Sound(sound, rand.New(rand.NewPCG(1, uint64(i))))
		p.write(name, string(media.EncodeWAV(sound)))
	}
	p.run("run", "s", "--set", "data.audio=sounds", "--replace", "--detach")
	mustContain(t, p.try("eval", first).stderr, "no stored sweep still has the data")
	p.run("run", "s.yaml", "--set", "name=synthetic", "--detach")
	mustContain(t, p.run("eval", first), "Synthetic data: images, audio")
}
