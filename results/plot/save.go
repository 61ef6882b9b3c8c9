package plot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/durable"
	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results"
)

var writers = map[string]func(*Figure, io.Writer) error{".pdf": (*Figure).WritePDF, ".svg": (*Figure).WriteSVG, ".png": (*Figure).WritePNG}

// Save writes one figure to a .pdf, .svg or .png file or as SVG to a stream, or figures in all
// formats to a folder, and returns the files' paths. Without a kind, a file gets the curves
// and a folder gets all that the sweep has results for.
func Save(ctx context.Context, s *results.Set, kind string, o Options, output string) (paths []string, err error) {
	extension := strings.ToLower(filepath.Ext(output))
	if slices.Contains([]string{".eps", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp", ".html"}, extension) {
		return nil, usage.Errorf("%s: a plot is a .pdf, .svg or .png file", output)
	}
	single := writers[extension] != nil || isStream(output)
	kinds := Kinds(s.Workloads)
	if kind != "" || single {
		kind = cmp.Or(kind, "curves")
		names := results.Each(kinds, func(k Kind) string { return k.Name })
		i := slices.Index(names, kind)
		if i < 0 {
			return nil, usage.Errorf("the kind of plot is %s, not %q", spelling.Or(names), kind)
		}
		kinds = kinds[i : i+1]
	}
	var firstGap error
	for _, kind := range kinds {
		o := o
		if len(kinds) > 1 && kind.Name != "curves" { // their axes measure other things
			o.X, o.Y = Limits{}, Limits{}
		}
		f, err := kind.Draw(ctx, s, o)
		if errors.Is(err, ErrNothing) {
			firstGap = cmp.Or(firstGap, err)
			continue
		} else if err != nil {
			return paths, err
		}
		targets := []string{output}
		if !single {
			stem := filepath.Join(output, s.FileStem()+"-"+kind.Name)
			targets = []string{stem + ".pdf", stem + ".svg", stem + ".png"}
		}
		for _, path := range targets {
			if err := f.save(path); err != nil {
				return paths, err
			}
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, firstGap
	}
	return paths, nil
}

func isStream(path string) bool {
	_, open := durable.Descriptor(path)
	info, err := os.Stat(path)
	return open || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func (f *Figure) save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	write := writers[strings.ToLower(filepath.Ext(path))]
	if write == nil {
		write = (*Figure).WriteSVG
	}
	return durable.Write(path, func(w io.Writer) error { return write(f, w) })
}
