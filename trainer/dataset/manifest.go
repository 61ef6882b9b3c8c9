// Package dataset turns folders of pictures and sounds into a manifest, and a manifest into samples.
package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"ablate/internal/usage"
	"ablate/trainer/media"
)

// Version is that of the manifest's format.
const Version = 1

// The sizes of the synthetic training sets, and of each synthetic validation set.
const (
	syntheticImages    = 2000
	syntheticSounds    = 500
	syntheticResponses = 230
	syntheticHeldOut   = 200
)

// Folders says where the data is. Pictures or sounds without a folder are synthetic,
// and so are the rooms if both are. A Val folder replaces the split of its kind.
type Folders struct {
	Images       string `json:"images,omitempty"`
	Audio        string `json:"audio,omitempty"`
	Responses    string `json:"responses,omitempty"`
	ValImages    string `json:"val_images,omitempty"`
	ValAudio     string `json:"val_audio,omitempty"`
	ValResponses string `json:"val_responses,omitempty"`
}

// Manifest lists a sweep's data. Compare two by Fingerprint: paths and stamps differ between copies.
type Manifest struct {
	Version   int     `json:"version"`
	Folders   Folders `json:"folders"`
	Images    Set     `json:"images"`
	Audio     Set     `json:"audio"`
	Responses Set     `json:"responses"`
}

// Set is the files of one kind, each content once, in the order of their hashes.
type Set struct {
	Synthetic  bool   `json:"synthetic,omitempty"`
	Training   []File `json:"training,omitempty"`
	Validation []File `json:"validation,omitempty"`
}

// File is a picture or a sound that was found to be whole.
type File struct {
	Path  Path  `json:"path"`
	Size  int64 `json:"size"`
	Stamp int64 `json:"stamp"` // changes when the file is written; valid on one host
	Content
}

// Content is what is known of a file's bytes, wherever they are.
type Content struct {
	Hash    string `json:"hash"`              // the first half of the SHA-256
	Samples int64  `json:"samples,omitempty"` // at 44.1 kHz
	Onset   int64  `json:"onset,omitempty"`   // the first sample that is not digital silence
	Plain   bool   `json:"plain,omitempty"`   // a sound that is as quick to read as its cached copy would be
	media.Index
}

// Path is relative to its folder. It is percent-encoded in JSON, since a name need not be UTF-8.
type Path string

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(p)}).EscapedPath()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	path, err := url.PathUnescape(string(text))
	*p = Path(path)
	return err
}

func (p Path) in(folder string) string { return filepath.Join(folder, string(p)) }

// Parse reads a manifest's JSON.
func Parse(data []byte) (*Manifest, error) {
	m := new(Manifest)
	err := json.Unmarshal(data, m)
	switch {
	case m.Version > Version:
		return nil, usage.Errorf("the list of data files has format %d, and this ablate reads up to %d: upgrade it", m.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("reading the list of data files: %w", err)
	case m.Version < 1:
		return nil, fmt.Errorf("reading the list of data files: it has no version")
	}
	return m, nil
}

// Synthetic is the manifest of the built-in data.
func Synthetic() *Manifest {
	made := Set{Synthetic: true}
	return &Manifest{Version: Version, Images: made, Audio: made, Responses: made}
}

// role ties one of a manifest's sets to its folders.
type role struct {
	name        string // the sweep file's key
	noun        string
	kind        media.Kind
	set         *Set
	folder, val *string
}

func (m *Manifest) roles() []role {
	f := &m.Folders
	return []role{
		{"images", "picture", media.PictureFile, &m.Images, &f.Images, &f.ValImages},
		{"audio", "sound", media.SoundFile, &m.Audio, &f.Audio, &f.ValAudio},
		{"responses", "room", media.SoundFile, &m.Responses, &f.Responses, &f.ValResponses},
	}
}

// part is a list of files, and the folder that their paths start from.
type part struct {
	key    string
	folder string
	files  []File
}

func (r role) parts() (training, validation part) {
	training, validation = part{"data." + r.name, *r.folder, r.set.Training}, part{"data." + r.name, *r.folder, r.set.Validation}
	if *r.val != "" {
		validation.key, validation.folder = "data.val_"+r.name, *r.val
	}
	return training, validation
}

// Fingerprint identifies the content and its split, whatever the files are called and wherever they are.
func (m *Manifest) Fingerprint() string {
	hash := sha256.New()
	for _, r := range m.roles() {
		_, _ = fmt.Fprintln(hash, r.name, r.set.Synthetic, digest(r.set.Training), digest(r.set.Validation))
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func digest(files []File) string {
	hash := sha256.New()
	for _, f := range files {
		hash.Write([]byte(f.Hash))
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// TrainingImages is the number of pictures in an epoch.
func (m *Manifest) TrainingImages() int {
	if m.Images.Synthetic {
		return syntheticImages
	}
	return len(m.Images.Training)
}

// HasResponses reports whether there are rooms, which curricula and reverb/ metrics need.
func (m *Manifest) HasResponses() bool { return m.Responses.Synthetic || len(m.Responses.Training) > 0 }

// Synthetic names the kinds that are made up: any of "images", "audio" and "responses".
func (m *Manifest) Synthetic() []string {
	var names []string
	for _, r := range m.roles() {
		if r.set.Synthetic {
			names = append(names, r.name)
		}
	}
	return names
}

// Describe is one line for people, such as "540+60 pictures, synthetic sounds": training+validation.
func (m *Manifest) Describe() string {
	if len(m.Synthetic()) == len(m.roles()) {
		return "synthetic pictures, sounds and rooms"
	}
	var parts []string
	for _, r := range m.roles() {
		if r.set.Synthetic || len(r.set.Training) > 0 {
			parts = append(parts, r.describe())
		}
	}
	return strings.Join(parts, ", ")
}

func (r role) describe() string {
	switch {
	case r.set.Synthetic:
		return "synthetic " + r.noun + "s"
	case len(r.set.Training) == 0:
		return "no " + r.noun + "s"
	}
	return fmt.Sprintf("%d+%d %ss", len(r.set.Training), len(r.set.Validation), r.noun)
}
