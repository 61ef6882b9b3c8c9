package dataset

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"ablate/trainer/media"
)

// Listed is a file of a manifest, on the host that made it.
type Listed struct {
	Path string
	Size int64
}

// name is the file's hash, with its extension if that helps to tell the format.
func (f File) name() string {
	if media.KindOfName(string(f.Path)) == media.Unrelated {
		return f.Hash
	}
	return f.Hash + strings.ToLower(filepath.Ext(string(f.Path)))
}

// Files lists the files by names that follow from their content.
func (m *Manifest) Files() map[string]Listed {
	files := map[string]Listed{}
	for _, r := range m.roles() {
		training, validation := r.parts()
		for _, p := range []part{training, validation} {
			for _, f := range p.files {
				files[f.name()] = Listed{f.Path.in(p.folder), f.Size}
			}
		}
	}
	return files
}

// In gives the manifest of a checked copy, which has all files in one folder under the names of Files.
func (m Manifest) In(folder string) (*Manifest, error) {
	for _, r := range m.roles() {
		if *r.folder == "" {
			continue
		}
		*r.folder, *r.val = folder, ""
		for _, files := range []*[]File{&r.set.Training, &r.set.Validation} {
			*files = slices.Clone(*files)
			for i := range *files {
				f, info := &(*files)[i], unix.Stat_t{}
				f.Path = Path(f.name())
				if err := unix.Stat(f.Path.in(folder), &info); err != nil {
					return nil, err
				}
				f.Stamp = stamp(&info)
			}
		}
	}
	return &m, nil
}
