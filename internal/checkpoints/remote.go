package checkpoints

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"time"

	"ablate/internal/content"
	"ablate/internal/usage"
	"ablate/internal/wait"
)

// Largest is the size of the largest archive that passes through a coordinator, in bytes.
const Largest = 256 << 30

// Transfer makes an HTTP request of a coordinator. Any status but 200 is an error.
type Transfer func(ctx context.Context, method, path string, body io.Reader) (answer io.ReadCloser, err error)

// Remote is the store of a coordinator, which a Relay answers for. It cannot be listed. spares takes the folders given to Spare.
func Remote(transfer Transfer, spares content.Cache) *Store {
	return &Store{"the coordinator's store", &remote{transfer: transfer, spares: spares}}
}

type remote struct {
	transfer Transfer
	spares   content.Cache
	known    knownBlocks
}

// ask scans the answer into values.
func (r *remote) ask(ctx context.Context, method, path string, body io.Reader, values ...any) error {
	answer, err := r.transfer(ctx, method, path, body)
	if err != nil {
		return err
	}
	_, err = fmt.Fscan(answer, values...)
	_, _ = io.Copy(io.Discard, answer) // so that the connection is used again
	return errors.Join(err, answer.Close())
}

// put sends neither what an earlier try at the same key did, nor the blocks that the store is known to have.
func (r *remote) put(ctx context.Context, key string, size int64, fill func(io.Writer) error) error {
	if size > Largest {
		return fmt.Errorf("%w whole: it has %d GiB, and at most %d GiB pass through the coordinator", ErrUnreadable, size>>30, Largest>>30)
	}
	for restart, tries := false, 1; ; tries++ {
		var has prefix
		if !restart {
			if err := r.ask(ctx, http.MethodGet, "/uploads/"+key, nil, &has.bytes, &has.sum); err != nil {
				return err
			}
		}
		sent := &framer{known: &r.known, next: place{key, has.bytes}, seen: places{}, referred: map[string]bool{}}
		err := r.send(ctx, size, has, sent, fill)
		if err == nil {
			r.known.learn(sent.seen)
			return nil
		}
		r.known.forget(sent.referred) // one of them may have been removed, or be damaged
		if restart = errors.Is(err, errChanged); !restart && len(sent.referred) == 0 || tries == 3 {
			return err
		}
	}
}

func (r *remote) send(ctx context.Context, size int64, has prefix, frames *framer, fill func(io.Writer) error) error {
	path := fmt.Sprintf("/checkpoints/%s?from=%d&size=%d", frames.next.key, has.bytes, size)
	body, sink := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		frames.to = bufio.NewWriterSize(sink, 1<<15)
		rest := &skipper{Writer: frames, has: has}
		err := fill(rest)
		if err == nil {
			err = frames.to.Flush()
		}
		if err == nil && rest.passed != has {
			err = errChanged
		}
		filled <- err
		sink.CloseWithError(err)
	}()
	err := r.ask(ctx, http.MethodPut, path, inBlocks{body})
	_ = body.Close()
	if fillErr := <-filled; fillErr != nil && (err == nil || !errors.Is(fillErr, io.ErrClosedPipe)) {
		return fillErr
	}
	return err
}

// inBlocks has HTTP send a body in larger pieces than its own 32 KiB.
type inBlocks struct{ io.ReadCloser }

func (b inBlocks) WriteTo(w io.Writer) (int64, error) {
	return io.CopyBuffer(w, b.ReadCloser, make([]byte, blockSize))
}

// prefix describes the start of an archive.
type prefix struct {
	bytes int64
	sum   uint32
}

func (p *prefix) Write(more []byte) (int, error) {
	p.bytes, p.sum = p.bytes+int64(len(more)), crc32.Update(p.sum, crc32.IEEETable, more)
	return len(more), nil
}

var errChanged = errors.New("the folder has changed since the last try")

// skipper drops the start of what is written, provided that it is the one that the other side has.
type skipper struct {
	io.Writer
	has, passed prefix
}

func (s *skipper) Write(p []byte) (int, error) {
	skipped, _ := s.passed.Write(p[:min(int64(len(p)), s.has.bytes-s.passed.bytes)])
	if skipped == len(p) {
		return skipped, nil
	} else if s.passed != s.has {
		return skipped, errChanged
	}
	n, err := s.Writer.Write(p[skipped:])
	return skipped + n, err
}

func (r *remote) get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	archive, err := Download(ctx, r.transfer, "/checkpoints/"+key+"?", 0)
	return archive, 0, err
}

// reuse moves a spare folder to dir, and reports whether it still packs to the stored archive's checksum.
func (r *remote) reuse(ctx context.Context, key, dir string) bool {
	var ours lastWrite
	if !r.spares.Take(key, dir) || pack(&ours, dir) != nil {
		return false
	}
	end, err := r.transfer(ctx, http.MethodGet, fmt.Sprintf("/checkpoints/%s?from=-%d", key, len(ours)), nil)
	if err != nil {
		return false
	}
	defer func() { _ = end.Close() }()
	theirs, _ := io.ReadAll(end) // a part differs
	return bytes.Equal(ours, theirs)
}

// lastWrite keeps an archive's trailer.
type lastWrite []byte

func (l *lastWrite) Write(p []byte) (int, error) {
	*l = append((*l)[:0], p[:min(len(p), 256)]...)
	return len(p), nil
}

// Download reads from an offset of what a path names. After a break it goes on where it was, if the coordinator is
// back within two minutes. The path ends so that a query parameter may follow.
func Download(ctx context.Context, transfer Transfer, path string, from int64) (io.ReadCloser, error) {
	d := &download{ctx: ctx, transfer: transfer, path: path, at: from}
	return d, d.open()
}

type download struct {
	io.ReadCloser
	ctx      context.Context
	transfer Transfer
	path     string
	at       int64
}

func (d *download) open() error {
	answer, err := d.transfer(d.ctx, http.MethodGet, fmt.Sprintf("%sfrom=%d", d.path, d.at), nil)
	if err == nil {
		d.ReadCloser = answer
	}
	return err
}

func (d *download) Read(p []byte) (int, error) {
	for deadline := time.Now().Add(abandonedAfter); ; {
		n, err := d.ReadCloser.Read(p)
		if d.at += int64(n); err == nil || err == io.EOF {
			return n, err
		} else if n > 0 {
			return n, nil // the next read fails again
		}
		for _ = d.Close(); err != nil; err = d.open() {
			if errors.Is(err, fs.ErrNotExist) || usage.Is(err) || time.Now().After(deadline) || !wait.Sleep(d.ctx, 200*time.Millisecond, nil) {
				return 0, err
			}
		}
	}
}

func (r *remote) list(context.Context, string) ([]string, error) { return nil, errors.ErrUnsupported }

func (r *remote) remove(ctx context.Context, key string) error {
	return r.ask(ctx, http.MethodDelete, "/checkpoints/"+key, nil)
}

func (r *remote) reach(ctx context.Context) error {
	return r.ask(ctx, http.MethodGet, "/checkpoints", nil)
}

func (*remote) Close() error { return nil }
