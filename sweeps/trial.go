package sweeps

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ablate/sweeps/literal"
	"ablate/trainer/params"
)

// point is one value for each of a row's parameters.
type point struct {
	row    *row
	values []any
}

// impossible is a point that the trainer cannot run.
type impossible struct {
	*params.Conflict
	mistake bool // it is an error even where axes cross
}

// trials gives a point's trials, one for each seed that is not excluded.
func (s *Sweep) trials(p point) ([]Trial, *impossible) {
	seeds := p.row.seeds
	if seeds == nil {
		seeds = []int64{1}
		if i := p.row.find("seed"); i >= 0 {
			if seed, ok := p.values[i].(int64); ok {
				seeds[0] = seed
			}
		}
	}
	trials := make([]Trial, 0, len(seeds))
	varied := p.describe()
	for _, seed := range seeds {
		t := Trial{Seed: seed, Label: p.row.label, Published: p.row.published}
		if s.Command {
			if s.exclusions.excludes(p, seed, nil) {
				continue
			}
			s.identifyCommand(&t, p)
		} else {
			config := s.config(p, seed)
			if s.exclusions.excludes(p, seed, &config) {
				continue
			}
			if why := s.impossible(config); why != nil {
				return nil, why
			}
			s.identifyTraining(&t, config)
		}
		t.name(p, varied)
		trials = append(trials, t)
	}
	return trials, nil
}

func (s *Sweep) config(p point, seed int64) params.Config {
	config := params.Default()
	for i, parameter := range p.row.parameters {
		parameter.trainer.Set(&config, p.values[i])
	}
	if p.row.find("lambda") < 0 {
		config.Lambda = params.DefaultLambda(config.WaveformLoss)
	}
	config.Seed = seed
	return config.WithData(s.data.TrainingImages)
}

func (s *Sweep) impossible(config params.Config) *impossible {
	if conflict := config.Conflict(); conflict != nil {
		return &impossible{conflict, config.Curriculum == "piecewise" && len(config.WetPoints) == 0}
	}
	if config.Curriculum != "none" && !s.data.Responses {
		return &impossible{&params.Conflict{Names: []string{"curriculum"}, Reason: fmt.Sprintf(
			"the %s curriculum needs room responses: add their folder as data.responses", config.Curriculum)}, true}
	}
	if conflict := config.StaysDry(); conflict != nil {
		return &impossible{conflict, true}
	}
	return nil
}

func digest(content []byte, more ...string) string {
	for _, text := range more {
		content = append(append(content, 0), text...)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}

// identifyTraining hashes all that a trial's numbers depend on. Stored results are found by these
// identities, so any change to them orphans every user's results.
func (s *Sweep) identifyTraining(t *Trial, config params.Config) {
	t.Params, t.Steps, t.Init = config.JSON(), config.Steps(), s.Inits[config.Init]
	seed, epochs := strconv.FormatInt(config.Seed, 10), strconv.FormatFloat(config.Epochs, 'g', -1, 64)
	config.Seed, config.Epochs, config.Init = 0, 0, t.Init
	common := []byte(digest(config.JSON(), s.data.Fingerprint, strconv.Itoa(s.TrainerVersion), params.Precision))
	t.ID = digest(common, "trial", epochs, seed)
	t.Configuration = digest(common, "configuration", epochs)
	t.Lineage = digest(common, "lineage", seed)
}

// identifyCommand leaves the command and the code out of the identity: a change to them is
// found by their fingerprint, and the user chooses what becomes of the results.
func (s *Sweep) identifyCommand(t *Trial, p point) {
	nested := make(literal.Map, 0, len(p.values))
	flat := make(literal.Map, len(p.values))
	for i, parameter := range p.row.parameters {
		value := p.values[i]
		flat[i] = literal.Entry{Key: parameter.name, Value: value}
		if _, whole := value.(int64); whole && parameter.name == "seed" {
			value, flat[i].Value = t.Seed, "seed"
		}
		nested = insert(nested, parameter.path, value)
	}
	t.Params = literal.AppendJSON(make([]byte, 0, 24*len(flat)), nested)
	t.Configuration = digest(literal.AppendKey(make([]byte, 0, len(t.Params)+64), flat), s.Name)
	t.ID = digest([]byte(t.Configuration), "trial", strconv.FormatInt(t.Seed, 10))
}

func insert(m literal.Map, path []string, value any) literal.Map {
	if len(path) == 1 {
		return append(m, literal.Entry{Key: path[0], Value: value})
	}
	i := slices.IndexFunc(m, func(entry literal.Entry) bool { return entry.Key == path[0] })
	if i < 0 {
		i, m = len(m), append(m, literal.Entry{Key: path[0]})
	}
	group, _ := m[i].Value.(literal.Map)
	m[i].Value = insert(group, path[1:], value)
	return m
}

// Abridge cuts the middle out of a value that is too long for a label or a cell, such as a prompt.
// A digest in its place tells apart values that differ only there.
func Abridge(text string) string {
	const longest, end = 100, 30
	if len(text) <= longest || utf8.RuneCountInString(text) <= longest {
		return text
	}
	runes := []rune(text)
	return string(runes[:end]) + "…" + digest([]byte(text))[:6] + "…" + string(runes[len(runes)-end:])
}

// describe lists the values that tell a point from the others of its row: "beta=0.5 container=large".
// A row without a label is told from other rows by the values that it sets.
func (p point) describe() string {
	var text []byte
	for i, parameter := range p.row.parameters {
		if parameter.name == "seed" || !parameter.varies() && (p.row.label != "" || !parameter.inRow) {
			continue
		}
		text = append(append(text, parameter.name...), '=')
		switch value := p.values[i].(type) {
		case string:
			text = append(text, Abridge(value)...)
		case float64:
			digits := -1
			if parameter.values == nil {
				digits = 4
			}
			text = strconv.AppendFloat(text, value, 'g', digits, 64)
		default:
			text = append(text, Abridge(string(literal.AppendJSON(nil, value)))...)
		}
		text = append(text, ' ')
	}
	return strings.TrimSuffix(string(text), " ")
}

func (t *Trial) name(p point, varied string) {
	t.Title = strings.TrimSpace(t.Label + " " + varied)
	if t.Label == "" {
		t.Label = varied
	}
	if i := p.row.find("seed"); len(p.row.seeds) > 1 || i >= 0 && p.row.parameters[i].varies() {
		t.Title = strings.TrimSpace(t.Title + " seed=" + strconv.FormatInt(t.Seed, 10))
	}
	if t.Label == "" {
		t.Label = "default"
	}
	if t.Title == "" {
		t.Title = t.Label
	}
}
