package content

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"ablate/internal/disk"
)

func nameOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestCacheResumesChecksAndKeepsWhatIsInUse(t *testing.T) {
	cache := Cache{Dir: t.TempDir(), Limit: 15}
	fetch := func(ctx context.Context, text string, send func(from int64) io.Reader) error {
		_, err := cache.Fetch(ctx, func(_ context.Context, _ string, from int64) (io.ReadCloser, error) {
			return io.NopCloser(send(from)), nil
		}, map[string]int64{nameOf(text): int64(len(text))}, func(string) {})
		return err
	}
	const first, second = "0123456789", "abcdefghij"
	if err := fetch(t.Context(), first, func(int64) io.Reader { return strings.NewReader(second) }); !errors.Is(err, ErrChanged) {
		t.Errorf("other content gave %v", err)
	}
	if fetch(t.Context(), first, func(int64) io.Reader {
		return io.MultiReader(strings.NewReader(first[:4]), iotest.ErrReader(io.ErrUnexpectedEOF))
	}) == nil {
		t.Error("a break went unnoticed")
	}
	sweep, end := context.WithCancel(t.Context())
	defer end()
	if err := errors.Join(
		fetch(t.Context(), first, func(int64) io.Reader { return strings.NewReader(first[4:]) }),
		fetch(t.Context(), first, nil),
		fetch(sweep, second, func(int64) io.Reader { return strings.NewReader(second) }),
	); err != nil {
		t.Fatal(err)
	}
	has := func(text string) bool { return disk.Exists(filepath.Join(cache.files(), nameOf(text))) }
	if cache.Trim(); !has(first) || !has(second) {
		t.Error("a file went while it was in use")
	}
	for end(); has(second) && t.Context().Err() == nil; {
		cache.Trim()
	}
	if text, _ := os.ReadFile(filepath.Join(cache.files(), nameOf(first))); string(text) != first {
		t.Errorf("got %q", text)
	}
	if _, err := cache.Fetch(t.Context(), nil, map[string]int64{"../" + nameOf(first): 0}, nil); err == nil {
		t.Error("a path passed for a name")
	}
}
