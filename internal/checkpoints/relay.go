package checkpoints

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// abandonedAfter is how long a broken transfer waits to be taken up again.
const abandonedAfter = 2 * time.Minute

// Relay answers for a store to workers that have a Remote. They can read only an archive whose key they were told,
// since each key has a random tag. They cannot list, overwrite, or remove what is in use.
type Relay struct {
	Store *Store
	InUse func(ctx context.Context, key string) (bool, error)

	mu      sync.Mutex
	uploads map[string]*upload
}

// upload is a write to the store that stays open between the requests that feed it.
type upload struct {
	prefix
	sink      *io.PipeWriter // nil before the first byte
	stored    chan error
	interrupt func() // ends the request that holds it, if any
	expiry    *time.Timer
}

// Routes gives the handlers, by their patterns for http.ServeMux.
func (r *Relay) Routes() map[string]func(http.ResponseWriter, *http.Request) error {
	keyed := func(handle func(http.ResponseWriter, *http.Request, string) error) func(http.ResponseWriter, *http.Request) error {
		return func(w http.ResponseWriter, request *http.Request) error {
			key := request.PathValue("key")
			if err := checkKey(key); err != nil && (key != markKey || request.Method != http.MethodGet) {
				return err
			}
			return handle(w, request, key)
		}
	}
	return map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /checkpoints":             func(_ http.ResponseWriter, request *http.Request) error { return r.Store.Reach(request.Context()) },
		"GET /checkpoints/{key...}":    keyed(r.get),
		"PUT /checkpoints/{key...}":    keyed(r.put),
		"DELETE /checkpoints/{key...}": keyed(r.remove),
		"GET /uploads/{key...}":        keyed(r.progress),
	}
}

func checkKey(key string) error {
	if _, ok := attemptOf(key); !ok || strings.HasSuffix(key, partial) {
		return fmt.Errorf("%q is no checkpoint's key: %w", key, fs.ErrNotExist)
	}
	return nil
}

// Close drops the uploads that are unfinished, unless they are in a folder, where the next coordinator takes them up.
func (r *Relay) Close() {
	if _, ok := r.Store.backend.(folder); ok {
		return
	}
	r.mu.Lock()
	keys := slices.Collect(maps.Keys(r.uploads))
	r.mu.Unlock()
	for _, key := range keys {
		r.abandon(key)
	}
}

func (r *Relay) get(w http.ResponseWriter, request *http.Request, key string) error {
	content, _, err := r.Store.backend.get(request.Context(), key)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return Send(w, request, content.(io.ReadSeeker))
}

// From is the offset from which a Download asks to read.
func From(request *http.Request) int64 {
	from, _ := strconv.ParseInt(request.FormValue("from"), 10, 64) // by default, from the start
	return from
}

// Send answers a Download. A negative offset counts from the end.
func Send(w io.Writer, request *http.Request, content io.ReadSeeker) error {
	from, whence := From(request), io.SeekStart
	if from < 0 {
		whence = io.SeekEnd
	}
	_, err := content.Seek(from, whence)
	if err == nil {
		_, err = io.CopyBuffer(w, struct{ io.Reader }{content}, make([]byte, 1<<18))
	}
	return err
}

func (r *Relay) remove(_ http.ResponseWriter, request *http.Request, key string) error {
	if used, err := r.InUse(request.Context(), key); used || err != nil {
		return err
	}
	return r.Store.Delete(request.Context(), key)
}

func (r *Relay) progress(w http.ResponseWriter, _ *http.Request, key string) error {
	u := r.hold(key, func() {})
	defer r.release(key, u)
	if dir, ok := r.Store.backend.(folder); ok && u.sink == nil {
		if left, err := os.Open(dir.path(key + partial)); err == nil { // by an earlier coordinator
			defer func() { _ = left.Close() }()
			if err := os.Remove(left.Name()); err != nil {
				return err
			}
			u.begin(r.Store, key, 0)
			if _, err := io.Copy(u, left); err != nil {
				return u.end(err)
			}
		}
	}
	_, err := fmt.Fprintln(w, u.bytes, u.sum)
	return err
}

func (r *Relay) put(w http.ResponseWriter, request *http.Request, key string) error {
	var from, size int64
	if _, err := fmt.Sscanf(request.URL.RawQuery, "from=%d&size=%d", &from, &size); err != nil {
		return err
	}
	u := r.hold(key, func() { _ = http.NewResponseController(w).SetReadDeadline(time.Now()) })
	defer r.release(key, u)
	if from == 0 {
		_ = u.end(errChanged)
		if stored, _, err := r.Store.backend.get(request.Context(), key); err == nil { // the answer to an earlier try was lost
			_, err = io.Copy(io.Discard, io.LimitReader(request.Body, Largest))
			return errors.Join(err, stored.Close())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		u.begin(r.Store, key, min(size, Largest))
	} else if from != u.bytes {
		return errors.New("the start of the upload is gone")
	}
	body := &frames{from: bufio.NewReader(request.Body), store: r.Store}
	defer body.close()
	for buffer := make([]byte, blockSize); ; {
		block, err := body.next(request.Context(), buffer)
		if err == io.EOF {
			return u.end(nil)
		} else if err != nil {
			return err // and the upload waits for the rest
		}
		if _, err := u.Write(block); err != nil {
			return u.end(err)
		}
	}
}

func (u *upload) Write(p []byte) (int, error) {
	if _, _ = u.prefix.Write(p); u.bytes > Largest { // that takes any write
		return 0, fmt.Errorf("at most %d GiB pass through the coordinator", Largest>>30)
	}
	return u.sink.Write(p)
}

func (u *upload) begin(store *Store, key string, size int64) {
	source, sink := io.Pipe()
	stored := make(chan error, 1)
	u.sink, u.stored = sink, stored
	go func() {
		err := store.backend.put(context.Background(), key, size, func(w io.Writer) error {
			_, err := io.CopyBuffer(w, source, make([]byte, blockSize))
			return err
		})
		source.CloseWithError(err)
		stored <- err
	}()
}

// end stores the archive, or drops it for a cause.
func (u *upload) end(cause error) error {
	if u.sink == nil {
		return nil
	}
	u.sink.CloseWithError(cause)
	u.sink, u.prefix = nil, prefix{}
	return <-u.stored
}

// hold takes an upload from any earlier request, whose connection may be dead without anyone knowing.
func (r *Relay) hold(key string, interrupt func()) *upload {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.uploads[key] != nil && r.uploads[key].interrupt != nil {
		r.uploads[key].interrupt()
		r.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		r.mu.Lock()
	}
	if r.uploads == nil {
		r.uploads = map[string]*upload{}
	}
	if r.uploads[key] == nil {
		r.uploads[key] = &upload{expiry: time.AfterFunc(abandonedAfter, func() { r.abandon(key) })}
	}
	u := r.uploads[key]
	u.expiry.Stop()
	u.interrupt = interrupt
	return u
}

func (r *Relay) release(key string, u *upload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if u.interrupt = nil; u.sink == nil {
		delete(r.uploads, key)
	} else {
		u.expiry.Reset(abandonedAfter)
	}
}

func (r *Relay) abandon(key string) {
	u := r.hold(key, func() {})
	defer r.release(key, u)
	_ = u.end(context.Canceled)
}
