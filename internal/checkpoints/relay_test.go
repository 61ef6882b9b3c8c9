package checkpoints_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ablate/internal/checkpoints"
	"ablate/internal/disk"
	"ablate/internal/home"
	"ablate/internal/join"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relayed gives a store behind a real door, and a way to it. Every key of the trial "used" is in use.
func relayed(t testing.TB) (dir string, transfer checkpoints.Transfer) {
	h, dir := home.Home(t.TempDir()), t.TempDir()
	store, err := checkpoints.Open(t.Context(), dir)
	must(t, err)
	door, err := join.Listen(h, "127.0.0.1:0", "")
	must(t, err)
	relay := &checkpoints.Relay{Store: store, InUse: func(_ context.Context, key string) (bool, error) { return filepath.Dir(key) == "used", nil }}
	for pattern, handle := range relay.Routes() {
		door.Handle(join.Worker, pattern, join.Answer(handle))
	}
	go door.Serve()
	t.Cleanup(func() { door.Close(); relay.Close() })
	code, err := join.Invite(h, join.Worker, []string{door.Address()}, 0)
	must(t, err)
	return dir, join.NewClient(code).Transfer
}

func weights(t testing.TB, seed byte, size int64) (dir string) {
	dir = t.TempDir()
	file, err := os.Create(filepath.Join(dir, "w"))
	must(t, err)
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{seed}), size)
	must(t, errors.Join(err, file.Sync(), file.Close()))
	return dir
}

// brittle breaks after a MiB.
type brittle struct {
	io.ReadCloser
	passed int
}

func (b *brittle) Read(p []byte) (int, error) {
	if b.passed > 1<<20 {
		return 0, errors.New("broken")
	}
	n, err := b.ReadCloser.Read(p)
	b.passed += n
	return n, err
}

func TestTransfersGoOnAfterABreak(t *testing.T) {
	_, transfer := relayed(t)
	store := checkpoints.Remote(func(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
		if body != nil {
			body = &brittle{ReadCloser: io.NopCloser(body)}
		}
		answer, err := transfer(ctx, method, path, body)
		return &brittle{ReadCloser: answer}, err
	})
	const size = 4 << 20
	key, source, got := checkpoints.Key("t", 1, "claim", 1, 1), weights(t, 1, size), t.TempDir()
	if store.Save(t.Context(), key, weights(t, 2, size)) == nil { // a start that no longer fits
		t.Fatal("nothing broke")
	}
	for tries := 0; store.Save(t.Context(), key, source) != nil; tries++ {
		if tries == 100 {
			t.Fatal("the upload gets no further")
		}
	}
	must(t, store.Restore(t.Context(), key, got))
	if !disk.SameContent(source+"/w", got+"/w") {
		t.Error("the file has changed")
	}
}

func TestAWorkerCannotChangeWhatIsStored(t *testing.T) {
	dir, transfer := relayed(t)
	store, ctx := checkpoints.Remote(transfer), t.Context()
	key, spare, source, got := checkpoints.Key("used", 1, "claim", 1, 1), checkpoints.Key("t", 1, "claim", 1, 1), weights(t, 1, 9), t.TempDir()
	must(t, errors.Join(store.Save(ctx, key, source), store.Save(ctx, spare, source), store.Save(ctx, key, weights(t, 2, 9)), store.Delete(ctx, key, spare), store.Restore(ctx, key, got)))
	if !disk.SameContent(source+"/w", got+"/w") || !errors.Is(store.Restore(ctx, spare, got), checkpoints.ErrDamaged) {
		t.Error("one that is in use has changed, or a spare one has stayed")
	}
	for _, bad := range []string{"%2E%2E/1-1-step1-a.tar", ".ablate-coordinator", "t/notes.txt"} {
		if store.Save(ctx, bad, source) == nil {
			t.Errorf("%s was written", bad)
		}
	}
	local, err := checkpoints.Open(ctx, filepath.Join(dir, "t"))
	if must(t, errors.Join(err, local.Delete(ctx, "../"+key))); !disk.Exists(filepath.Join(dir, key)) {
		t.Error("a key led out of the store")
	}
}

// BenchmarkGigabyte moves a checkpoint each way, and copies the same file over plain TCP.
func BenchmarkGigabyte(b *testing.B) {
	const size = 1e9
	_, transfer := relayed(b)
	store, source, key := checkpoints.Remote(transfer), weights(b, 1, size), checkpoints.Key("t", 1, "claim", 1, 1)
	seconds := map[string]float64{}
	timed := func(name string, move func(to string) error) {
		to := b.TempDir()
		began := time.Now()
		must(b, move(to))
		seconds[name] += time.Since(began).Seconds()
		must(b, os.RemoveAll(to))
	}
	for b.Loop() {
		timed("tcp-synced", func(to string) error { return copyOverTCP(source+"/w", to+"/w", true) })
		timed("up", func(string) error { return store.Save(b.Context(), key, source) })
		timed("tcp", func(to string) error { return copyOverTCP(source+"/w", to+"/w", false) })
		timed("down", func(to string) error { return store.Restore(b.Context(), key, to) })
		must(b, store.Delete(b.Context(), key))
	}
	for name, total := range seconds {
		b.ReportMetric(size/1e6*float64(b.N)/total, name+"-MB/s")
	}
}

func copyOverTCP(from, to string, sync bool) error {
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	source, sourceErr := os.Open(from)
	target, targetErr := os.Create(to)
	if err := errors.Join(listenErr, sourceErr, targetErr); err != nil {
		return err
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, source)
			_ = conn.Close()
		}
	}()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	if _, err = io.Copy(target, conn); err == nil && sync {
		err = target.Sync()
	}
	return errors.Join(err, conn.Close(), listener.Close(), source.Close(), target.Close())
}
