package checkpoints

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"time"

	"ablate/internal/wait"
)

// Largest is the size of the largest archive that passes through a coordinator, in bytes.
const Largest = 256 << 30

// Transfer makes an HTTP request of a coordinator. Any status but 200 is an error.
type Transfer func(ctx context.Context, method, path string, body io.Reader) (answer io.ReadCloser, err error)

// Remote is the store of a coordinator, which a Relay answers for. It cannot be listed.
func Remote(transfer Transfer) *Store { return &Store{"the coordinator's store", remote(transfer)} }

type remote Transfer

// ask scans the answer into values.
func (r remote) ask(ctx context.Context, method, path string, body io.Reader, values ...any) error {
	answer, err := r(ctx, method, path, body)
	if err != nil {
		return err
	}
	_, err = fmt.Fscan(answer, values...)
	_, _ = io.Copy(io.Discard, answer) // so that the connection is used again
	return errors.Join(err, answer.Close())
}

// put sends only what an earlier try at the same key did not.
func (r remote) put(ctx context.Context, key string, size int64, fill func(io.Writer) error) error {
	if size > Largest {
		return fmt.Errorf("%w whole: it has %d GiB, and at most %d GiB pass through the coordinator", ErrUnreadable, size>>30, Largest>>30)
	}
	var has prefix
	if err := r.ask(ctx, http.MethodGet, "/uploads/"+key, nil, &has.bytes, &has.sum); err != nil {
		return err
	}
	err := r.send(ctx, key, size, has, fill)
	if errors.Is(err, errChanged) {
		err = r.send(ctx, key, size, prefix{}, fill)
	}
	return err
}

func (r remote) send(ctx context.Context, key string, size int64, has prefix, fill func(io.Writer) error) error {
	body, sink := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		rest := &skipper{Writer: sink, has: has}
		buffer := bufio.NewWriterSize(rest, 1<<20)
		err := fill(buffer)
		if err == nil {
			err = buffer.Flush()
		}
		if err == nil && rest.passed != has {
			err = errChanged
		}
		filled <- err
		sink.CloseWithError(err)
	}()
	err := r.ask(ctx, http.MethodPut, fmt.Sprintf("/checkpoints/%s?from=%d&size=%d", key, has.bytes, size), body)
	_ = body.Close()
	if fillErr := <-filled; fillErr != nil && (err == nil || !errors.Is(fillErr, io.ErrClosedPipe)) {
		return fillErr
	}
	return err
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

func (r remote) get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	content, err := Download(ctx, Transfer(r), "/checkpoints/"+key+"?", 0)
	return content, 0, err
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
			if errors.Is(err, fs.ErrNotExist) || time.Now().After(deadline) || !wait.Sleep(d.ctx, 200*time.Millisecond, nil) {
				return 0, err
			}
		}
	}
}

func (r remote) list(context.Context, string) ([]string, error) { return nil, errors.ErrUnsupported }

func (r remote) remove(ctx context.Context, key string) error {
	return r.ask(ctx, http.MethodDelete, "/checkpoints/"+key, nil)
}

func (r remote) reach(ctx context.Context) error {
	return r.ask(ctx, http.MethodGet, "/checkpoints", nil)
}

func (remote) Close() error { return nil }
