package sweeps

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/trainer/params"
)

func (s *Sweep) hashInits() error {
	for _, key := range slices.Sorted(maps.Keys(s.places)) {
		path, isInit := strings.CutPrefix(key, initPrefix)
		if !isInit {
			continue
		}
		sum, err := hashFile(path)
		if err != nil {
			return s.places[key].errorf("init: %w", err)
		}
		if s.Inits == nil {
			s.Inits = map[string]string{}
		}
		s.Inits[path] = sum
	}
	return nil
}

func hashFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", usage.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// checkInits refuses starting weights that a trial's model cannot take.
func (p *Plan) checkInits(fits func(params.Config) error) error {
	if fits == nil || len(p.Sweep.Inits) == 0 {
		return nil
	}
	type pairing struct {
		init    string
		network params.Network
	}
	checked := map[pairing]bool{}
	for _, t := range slices.Concat(p.Trials, p.Preview) {
		if t.Init == "" {
			continue
		}
		config, err := params.Parse(t.Params)
		if err != nil {
			return err
		}
		if key := (pairing{t.Init, config.Network()}); !checked[key] {
			if err := fits(config); err != nil {
				return p.Sweep.placeOf(initPrefix+config.Init).errorf("init cannot start the trial %q: %w", t.Title, err)
			}
			checked[key] = true
		}
	}
	return nil
}
