package dataset

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
)

// Rescan is the stored list as it is found in folders today. Files may have been renamed and folders
// moved; added files are passed over, with a notice. If stored content is gone, or folders names other
// data, the result is that of Scan, with another fingerprint.
func (s Scanner) Rescan(ctx context.Context, stored *Manifest, folders Folders) (*Manifest, error) {
	m, err := blank(folders)
	if err != nil {
		return nil, err
	}
	for i, r := range m.roles() {
		before := stored.roles()[i]
		if otherFolder(*before.folder, *r.folder) || otherFolder(*before.val, *r.val) {
			return s.Scan(ctx, folders)
		}
	}
	added, err := s.match(ctx, stored, m)
	if usage.Is(err) {
		return s.Scan(ctx, folders)
	}
	if err != nil {
		return nil, err
	}
	for _, r := range m.roles() {
		if names := added[r.name]; len(names) > 0 {
			s.notify("data.%s: passed over %s added since the sweep was stored (%s); --refresh-data takes new files in",
				r.name, spelling.Counted(len(names), "file"), some(names))
		}
	}
	return m, nil
}

// otherFolder tells a new choice of folder from one that has only moved.
func otherFolder(before, now string) bool {
	if before == "" || now == "" {
		return before != now
	}
	old, err := os.Stat(before)
	if err != nil {
		return false
	}
	current, err := os.Stat(now)
	return err != nil || !os.SameFile(old, current)
}

// Locate finds and checks this host's copy of a manifest's data, and returns a manifest that is valid here.
// With an empty dataRoot the folders are where the manifest says. Otherwise each is looked for under
// dataRoot by ever shorter ends of its path: /srv/set/images as ROOT/srv/set/images, ROOT/set/images,
// ROOT/images and ROOT. Files that the manifest does not list are ignored.
func (s Scanner) Locate(ctx context.Context, wanted *Manifest, dataRoot string) (*Manifest, error) {
	folders := Manifest{Folders: wanted.Folders}
	for _, r := range folders.roles() {
		for _, folder := range []*string{r.folder, r.val} {
			if dataRoot != "" && *folder != "" {
				*folder = under(dataRoot, *folder)
			}
		}
	}
	m, err := blank(folders.Folders)
	if err != nil {
		return nil, err
	}
	if _, err := s.match(ctx, wanted, m); err != nil {
		return nil, err
	}
	return m, nil
}

func under(root, folder string) string {
	for rest := filepath.ToSlash(folder); rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if info, err := os.Stat(filepath.Join(root, rest)); err == nil && info.IsDir() {
			return filepath.Join(root, rest)
		}
	}
	return root
}

// match fills m's sets with wanted's files as they are found in m's folders, and names the others by role.
func (s Scanner) match(ctx context.Context, wanted, m *Manifest) (added map[string][]string, err error) {
	added = map[string][]string{}
	for i, r := range m.roles() {
		source := wanted.roles()[i].set
		*r.set = Set{source.Synthetic, slices.Clone(source.Training), slices.Clone(source.Validation)}
		if *r.folder == "" {
			continue
		}
		listed := byHash(slices.Concat(source.Training, source.Validation))
		training, validation := r.parts()
		var here map[string]File
		for _, p := range []part{training, validation} {
			if here == nil || p.folder != training.folder {
				found, err := s.survey(ctx, r.kind, p.key, p.folder, false)
				if err != nil {
					return nil, err
				}
				here = make(map[string]File, len(found))
				for _, f := range slices.Backward(found) {
					here[f.Hash] = f.File
					if _, ok := listed[f.Hash]; !ok && f.Useless == "" {
						added[r.name] = append(added[r.name], string(f.Path))
					}
				}
			}
			var missing []string
			for j, f := range p.files {
				local, ok := here[f.Hash]
				if !ok {
					missing = append(missing, string(f.Path))
				}
				p.files[j].Path, p.files[j].Stamp = local.Path, local.Stamp
			}
			if len(missing) > 0 {
				return nil, usage.Errorf("%s: %s differs from the sweep's data: %s missing or changed (%s)",
					p.key, p.folder, spelling.Counted(len(missing), "file"), some(missing))
			}
		}
	}
	return added, nil
}
