package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ablate/internal/disk"
	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

func (s *setup) ReadKeys(top map[string]*syntax.Node) {
	n := top["data"]
	if n == nil {
		return
	}
	fields := n.Fields("data", "images", "audio", "responses", "val_images", "val_audio", "val_responses")
	for key, folder := range s.folderFields() {
		if value := fields[key]; value != nil && (value.Blank() || !value.Null()) {
			*folder = value.Path(value.Word("data." + key))
			s.Sweep.Places["data."+key] = value.Place
		}
	}
}

func (s *setup) folderFields() map[string]*string {
	f := &s.folders
	return map[string]*string{
		"images": &f.Images, "audio": &f.Audio, "responses": &f.Responses,
		"val_images": &f.ValImages, "val_audio": &f.ValAudio, "val_responses": &f.ValResponses,
	}
}

func (s *setup) WriteKeys() literal.Map {
	folders := map[string]string{}
	for key, folder := range s.folderFields() {
		if *folder != "" {
			folders[key] = *folder
		}
	}
	if len(folders) == 0 {
		return nil
	}
	return literal.Map{{Key: "data", Value: literal.Sorted(folders)}}
}

// Prepare hashes the starting weights, and scans the data.
func (s *setup) Prepare(ctx context.Context, p sweeps.Preparation) (_ sweeps.Data, err error) {
	defer func() {
		if usage.Is(err) && s.Sweep.Source.Sent {
			err = fmt.Errorf("%w\nThat is on the coordinator's machine, since --join sends no data: copy it there, and give its full path there", err)
		}
	}()
	s.facts.Version, s.facts.Inits = params.Version, map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(s.initPlaces)) {
		if s.facts.Inits[path], err = disk.Hash(path); err != nil {
			return nil, s.initPlaces[path].Errorf("init: %w", err)
		}
	}
	scanner := dataset.Scanner{Cache: p.Cache, Notify: p.Notify}
	if p.Stored == nil || len(p.Stored.Data) == 0 || p.RefreshData {
		s.manifest, err = scanner.Scan(ctx, s.folders)
	} else if s.manifest, err = dataset.Parse(p.Stored.Data); err == nil {
		s.manifest, err = scanner.Rescan(ctx, s.manifest, s.folders)
	}
	if usage.Is(err) {
		key := err.Error()[:max(strings.IndexAny(err.Error(), ": "), 0)] // the scanner's errors start with it
		return nil, s.Sweep.PlaceOf(key, "data").Errorf("%w", err)
	}
	if err != nil {
		return nil, err
	}
	data := &s.facts.Data
	data.Fingerprint, data.TrainingImages, data.Responses = s.manifest.Fingerprint(), s.manifest.TrainingImages(), s.manifest.HasResponses()
	if strings.HasPrefix(s.Sweep.Metric.Name, "reverb/") && !s.facts.Data.Responses {
		return nil, s.Sweep.PlaceOf("metric").Errorf("the metric %s needs room responses: add their folder as data.responses", s.Sweep.Metric.Name)
	}
	return s.manifest, nil
}

func (s *setup) Changes(stored *sweeps.Stored) (reasons []string) {
	var earlier Facts
	_ = json.Unmarshal(stored.Definition, &earlier) // planning has read it already
	if earlier.Version != s.facts.Version {
		reasons = append(reasons, fmt.Sprintf("another trainer version: the trials ran on version %d, and this is version %d",
			earlier.Version, s.facts.Version))
	}
	if before, err := dataset.Parse(stored.Data); err == nil && earlier.Data.Fingerprint != s.facts.Data.Fingerprint {
		reasons = append(reasons, "other data: "+s.manifest.Difference(before))
	}
	for _, path := range slices.Sorted(maps.Keys(earlier.Inits)) {
		if sum, ok := s.facts.Inits[path]; ok && sum != earlier.Inits[path] {
			reasons = append(reasons, "other starting weights: the content of "+path+" has changed")
		}
	}
	return reasons
}
