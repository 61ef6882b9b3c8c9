package trainer

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"

	"ablate/trainer/dataset"
	"ablate/trainer/evaluation"
	"ablate/trainer/media"
)

// example writes what becomes of the first validation pair, and gives the files by name.
// Only validations 1, 2, 4, 8 and so on have one, and the last, so a trial of any length stores a few megabytes.
func (t *trial) example(last bool) (map[string]string, error) {
	nth := t.Step / t.Config.ValidateEvery
	if t.MediaDir == "" || !last && nth&(nth-1) != 0 {
		return nil, nil
	}
	var pair dataset.Pair
	if err := t.source.Validation(&pair, 0); err != nil {
		return nil, err
	}
	out, err := t.model.Evaluate(evaluation.Sample(&pair, 0))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"revealed.png": encodePNG(out.Revealed), "stego.wav": media.EncodeWAV(out.Sent)}
	if t.Step <= t.Config.ValidateEvery { // the first validation: these never change
		files["secret.png"], files["cover.wav"] = encodePNG(pair.Secret), media.EncodeWAV(pair.Cover)
	}
	paths := map[string]string{}
	for file, content := range files {
		name := file[:len(file)-len(filepath.Ext(file))]
		paths[name] = filepath.Join(t.MediaDir, fmt.Sprint(t.Step, "-", file))
		if err := os.WriteFile(paths[name], content, 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func encodePNG(picture []float32) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, media.Image(picture)) // to memory, and of a valid size
	return file.Bytes()
}
