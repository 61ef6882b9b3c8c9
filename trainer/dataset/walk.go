package dataset

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"ablate/trainer/media"
)

// walk lists the files under folder that are of the kind by name or by content. It follows links,
// and passes over what is hidden.
func walk(ctx context.Context, folder string, kind media.Kind) ([]finding, error) {
	var found []finding
	entered := map[[2]uint64]bool{}
	var enter func(directory string) error
	enter = func(directory string) error {
		var id unix.Stat_t
		if err := unix.Stat(filepath.Join(folder, directory), &id); err == nil {
			key := [2]uint64{uint64(id.Dev), id.Ino}
			if entered[key] {
				return nil
			}
			entered[key] = true
		}
		entries, err := os.ReadDir(filepath.Join(folder, directory))
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		for _, entry := range entries {
			if hidden(entry.Name()) {
				continue
			}
			f := finding{File: File{Path: Path(filepath.Join(directory, entry.Name()))}}
			named := media.KindOfName(entry.Name())
			var info unix.Stat_t
			switch err := unix.Stat(f.Path.in(folder), &info); {
			case err != nil && named == kind:
				f.Damage = err.Error()
				found = append(found, f)
			case err != nil && filepath.Ext(entry.Name()) == "": // it may be a link to a folder on a disk that is not mounted
				found = append(found, f)
			case err != nil:
			case info.Mode&unix.S_IFMT == unix.S_IFDIR:
				if err := enter(string(f.Path)); err != nil {
					return err
				}
			case info.Mode&unix.S_IFMT == unix.S_IFREG && (named == kind || hasKind(f.Path.in(folder), kind)):
				f.Size, f.Stamp = info.Size, stamp(&info)
				found = append(found, f)
			}
		}
		return nil
	}
	err := enter("")
	return found, err
}

// hidden also knows the folders that archivers, file systems and NAS boxes keep for themselves.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "lost+found" || name == "@eaDir"
}

func hasKind(path string, kind media.Kind) bool {
	found, err := media.KindOfContent(path)
	return err == nil && found == kind
}

// stamp includes the change time, since a copy or an editor may put the modification time back.
func stamp(info *unix.Stat_t) int64 { return 31*info.Mtim.Nano() + info.Ctim.Nano() }

// cause is an error's text without the path that the caller names anyway.
func cause(err error) string {
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		return pathError.Err.Error()
	}
	return err.Error()
}
