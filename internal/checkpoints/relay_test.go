package checkpoints_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"ablate/internal/checkpoints"
	"ablate/internal/content"
	"ablate/internal/disk"
	"ablate/internal/home"
	"ablate/internal/join"
	"ablate/sweeps/kept"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relayed gives a store behind a real door, and a way to it. Every key of the trial "used" is in use.
func relayed(t testing.TB) (dir string, transfer checkpoints.Transfer) {
	dir = t.TempDir()
	transfer, _ = relayedAt(t, dir)
	return dir, transfer
}

func relayedAt(t testing.TB, dir string) (transfer checkpoints.Transfer, stop func()) {
	h := home.Home(t.TempDir())
	store, err := checkpoints.Open(t.Context(), dir)
	must(t, err)
	door, err := join.Listen(h, "127.0.0.1:0", "")
	must(t, err)
	relay := &checkpoints.Relay{Store: store, InUse: func(_ context.Context, key string) (bool, error) { return filepath.Dir(key) == "used", nil }}
	for pattern, handle := range relay.Routes() {
		door.Handle(join.Worker, pattern, join.Answer(handle))
	}
	go door.Serve()
	stop = func() { door.Close(); relay.Close() }
	t.Cleanup(stop)
	code, err := join.Invite(h, join.Worker, []string{door.Address()}, 0)
	must(t, err)
	return join.NewClient(code).Transfer, stop
}

func remote(t testing.TB, transfer checkpoints.Transfer) *checkpoints.Store {
	return checkpoints.Remote(transfer, content.Cache{Dir: t.TempDir(), Limit: 10 << 20})
}

// meter counts the bytes that travel, either way.
type meter struct {
	checkpoints.Transfer
	bytes atomic.Int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (m *meter) transfer(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	if body != nil {
		body = io.TeeReader(body, m)
	}
	answer, err := m.Transfer(ctx, method, path, body)
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(answer, m), answer}, err
}

// expect takes the whole MiB that have travelled since it was last called.
func (m *meter) expect(t *testing.T, what string, want int64) {
	t.Helper()
	if got := m.bytes.Swap(0); got>>20 != want {
		t.Errorf("%s: %d bytes travelled, and not about %d MiB", what, got, want)
	}
}

func mustRestore(t *testing.T, store *checkpoints.Store, key, like string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if must(t, store.Restore(t.Context(), key, dir)); !disk.SameContent(like+"/w", dir+"/w") {
		t.Errorf("%s has changed", key)
	}
	return dir
}

func overwrite(t *testing.T, path string, at int64) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte("changed"), at)
	must(t, errors.Join(err, file.Close()))
}

func TestWhatTheStoreHasIsNotSentAgain(t *testing.T) {
	dir, transfer := relayed(t)
	m, source, ctx := &meter{Transfer: transfer}, weights(t, 1, 4<<20), t.Context()
	store, nth := remote(t, m.transfer), 0
	local, err := checkpoints.Open(ctx, dir)
	must(t, err)
	save := func(what string, mebibytes int64) (key string) {
		t.Helper()
		nth++
		key = checkpoints.Key(fmt.Sprint("t", nth), 1, "claim", 1, 1)
		must(t, store.Save(ctx, key, source))
		m.expect(t, what, mebibytes)
		mustRestore(t, local, key, source)
		return key
	}
	save("at first", 4)
	must(t, os.WriteFile(source+"/earlier", []byte("moves the rest"), 0o644))
	overwrite(t, source+"/w", 2<<20)
	must(t, local.Delete(ctx, save("with one block changed", 1)))
	overwrite(t, filepath.Join(dir, save("after a removal", 4)), 1<<19)
	key := save("after damage", 4)

	store = remote(t, m.transfer)
	source = mustRestore(t, store, key, source)
	m.expect(t, "to another worker", 4)
	save("and back", 0)
}

func TestASpareFolderIsUsedOnlyIfItIsSound(t *testing.T) {
	_, transfer := relayed(t)
	m, like := &meter{Transfer: transfer}, weights(t, 1, 4<<20)
	store, spare := remote(t, m.transfer), func(store *checkpoints.Store, trial string, change func(dir string)) string {
		key, source := checkpoints.Key(trial, 1, "claim", 1, 1), weights(t, 1, 4<<20)
		must(t, store.Save(t.Context(), key, source))
		change(source)
		store.Spare(key, source)
		m.bytes.Store(0)
		return key
	}
	mustRestore(t, store, spare(store, "same", func(string) {}), like)
	m.expect(t, "unchanged", 0)
	mustRestore(t, store, spare(store, "changed", func(dir string) { overwrite(t, dir+"/w", 5) }), like)
	m.expect(t, "changed", 4)
	for _, key := range []string{spare(store, "a", func(string) {}), spare(store, "b", func(string) {}), spare(store, "c", func(string) {})} {
		mustRestore(t, store, key, like)
	}
	m.expect(t, "with room for two of three", 4)
}

func TestAnUploadOutlastsTheCoordinator(t *testing.T) {
	dir, source, key := t.TempDir(), weights(t, 1, 4<<20), checkpoints.Key("t", 1, "claim", 1, 1)
	transfer, stop := relayedAt(t, dir)
	if remote(t, func(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
		if body != nil {
			body = io.LimitReader(body, 7<<19)
		}
		return transfer(ctx, method, path, body)
	}).Save(t.Context(), key, source) == nil {
		t.Fatal("a part passed for the whole")
	}
	for kept.Size(dir) < 3<<20 && t.Context().Err() == nil {
		time.Sleep(time.Millisecond)
	}
	stop()
	m := &meter{}
	m.Transfer, _ = relayedAt(t, dir)
	store := remote(t, m.transfer)
	must(t, store.Save(t.Context(), key, source))
	m.expect(t, "the rest", 1)
	mustRestore(t, store, key, source)
}

func weights(t testing.TB, seed byte, size int64) (dir string) {
	dir = t.TempDir()
	file, err := os.Create(filepath.Join(dir, "w"))
	must(t, err)
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{seed}), size)
	must(t, errors.Join(err, file.Sync(), file.Close()))
	return dir
}

// brittle breaks after a little more than a block.
type brittle struct {
	io.ReadCloser
	passed int
}

func (b *brittle) Read(p []byte) (int, error) {
	if b.passed > 5<<18 {
		return 0, errors.New("broken")
	}
	n, err := b.ReadCloser.Read(p)
	b.passed += n
	return n, err
}

func TestTransfersGoOnAfterABreak(t *testing.T) {
	_, transfer := relayed(t)
	store := remote(t, func(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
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
	store, ctx := remote(t, transfer), t.Context()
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
	source, key := weights(b, 1, size), checkpoints.Key("t", 1, "claim", 1, 1)
	seconds := map[string]float64{}
	timed := func(name string, move func(to string) error) {
		to := b.TempDir()
		began := time.Now()
		must(b, move(to))
		seconds[name] += time.Since(began).Seconds()
		must(b, os.RemoveAll(to))
	}
	for b.Loop() {
		store := remote(b, transfer) // which knows no block yet
		timed("tcp-synced", func(to string) error { return copyOverTCP(source+"/w", to+"/w", true) })
		timed("up", func(string) error { return store.Save(b.Context(), key, source) })
		timed("tcp", func(to string) error { return copyOverTCP(source+"/w", to+"/w", false) })
		timed("down", func(to string) error { return store.Restore(b.Context(), key, to) })
		again := checkpoints.Key("t", 1, "claim", 2, 2)
		timed("up-unchanged", func(string) error { return store.Save(b.Context(), again, source) })
		must(b, store.Delete(b.Context(), key, again))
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
