package e2e

import (
	"bytes"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"ablate/trainer/media"
	"ablate/trainer/params"
	"ablate/trainer/quality"
	"ablate/trainer/synthetic"
)

func TestAPictureComesThroughAPhonesRecording(t *testing.T) {
	ffmpeg := needProgram(t, "ffmpeg")
	p := newProject(t)
	p.run("run", "air", "--set", "epoch_steps=5", "--set", "validation_size=1", "--set", "width=16")
	model := p.trials("air")[0].ID

	r := rand.New(rand.NewPCG(1, 1))
	pixels, secret, cover := make([]uint8, 3*256*256), make([]float32, 3*256*256), make([]float32, 12*params.SampleRate)
	synthetic.Picture(pixels, 256, r)
	media.Levels(secret, pixels)
	synthetic.Sound(cover, r)
	var file bytes.Buffer
	check(t, png.Encode(&file, media.Image(secret)))
	p.write("secret.png", file.String())
	p.write("cover.wav", string(media.EncodeWAV(cover)))

	var printed map[string]float64
	p.json(&printed, "hide", model, "secret.png", "cover.wav", "-o", "sent.wav", "--set", "sound_snr=18")
	if snr := printed["wav/snr"]; snr < 17.9 || snr > 18.1 {
		t.Errorf("hide printed %v", printed)
	}
	const room = "aecho=1:0.5:23|71|190:0.8|0.6|0.3,volume=0.2,adelay=7300:all=1,apad=pad_dur=2"
	check(t, p.command(ffmpeg, "-i", "sent.wav", "-af", room, "-ac", "2", "-ar", "48000", "heard.wav").Run())
	for name, option := range map[string][]string{"memo.m4a": {"-b:a", "256k"}, "memo.ogg": {"-q:a", "8"}, "memo.flac": {"-ar", "96000"}} {
		check(t, p.command(ffmpeg, "-i", "heard.wav", option[0], option[1], name).Run())
		p.run("reveal", model, name, "-o", "revealed.png")
		picture, err := media.ReadPicture(filepath.Join(p.dir, "revealed.png"))
		check(t, err)
		revealed := make([]float32, len(secret))
		media.Levels(revealed, picture.Square(256))
		if got := quality.PSNR(secret, revealed); got < 28 {
			t.Errorf("%s: PSNR %.1f", name, got)
		}
	}

	p.write("broken.m4a", p.read("memo.m4a")[:2000])
	for name, says := range map[string]string{"cover.wav": "no picture was found", "broken.m4a": "ffmpeg cannot read it", "secret.png": "not a sound"} {
		o := p.try("reveal", model, name, "-o", "none.png")
		if mustContain(t, o.stderr, says); o.status == 0 || p.read("none.png") != "" {
			t.Errorf("%s: status %d, or a file was written", name, o.status)
		}
	}
}
