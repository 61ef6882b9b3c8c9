package join

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ablate/internal/usage"
	"ablate/internal/wait"
)

// stall is how long a connection may carry nothing before it is taken for broken.
const stall = 30 * time.Second

// Client reaches the door that a code names, and finds it again after a restart. It is safe for concurrent use.
type Client struct {
	// Refused ends, with the reason as its cause, once the coordinator has turned the code down.
	Refused context.Context

	code     Code
	refuse   context.CancelCauseFunc
	answered atomic.Int32 // the address that did last
	calls    *http.Transport
	bulk     *http.Transport
}

// NewClient connects when it is first used.
func NewClient(code Code) *Client {
	c := &Client{code: code}
	c.Refused, c.refuse = context.WithCancelCause(context.Background())
	c.calls = &http.Transport{
		DialTLSContext:    func(ctx context.Context, _, _ string) (net.Conn, error) { return c.dial(ctx, "h2") },
		ForceAttemptHTTP2: true, DisableCompression: true, MaxConnsPerHost: 1,
		HTTP2: &http.HTTP2Config{SendPingTimeout: stall / 3, PingTimeout: stall / 3},
	}
	// A transfer has a connection to itself: that is faster, and no call waits behind it.
	c.bulk = &http.Transport{
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := c.dial(ctx, "http/1.1")
			return impatient{conn}, err
		},
		DisableCompression: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: stall / 2,
	}
	return c
}

// Close ends the connections that are idle.
func (c *Client) Close() {
	c.calls.CloseIdleConnections()
	c.bulk.CloseIdleConnections()
}

// Hello checks the code, and gives the path of the coordinator's home. A wrong code is an error of usage.
func (c *Client) Hello(ctx context.Context) (home string, err error) {
	path, err := readAll(c.request(ctx, c.calls, http.MethodGet, helloPath, nil))
	if errors.Is(err, errStranger) {
		err = usage.Errorf("%w", err)
	}
	return string(path), err
}

// Call is a link.Call. All calls share one connection.
func (c *Client) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	return readAll(c.request(ctx, c.calls, http.MethodPost, "/call/"+method, bytes.NewReader(request)))
}

func readAll(body io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// Transfer makes a request with a large body or answer. It fails if nothing moves for a while.
func (c *Client) Transfer(ctx context.Context, method, path string, body io.Reader) (answer io.ReadCloser, err error) {
	return c.request(ctx, c.bulk, method, path, body)
}

func (c *Client) secret() string { return hex.EncodeToString(c.code.secret[:]) }

func (c *Client) request(ctx context.Context, transport *http.Transport, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://coordinator"+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.secret())
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, Unanswered{err}
	} else if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough
	switch err = errors.New(cmp.Or(strings.TrimSpace(string(text)), response.Status)); response.StatusCode {
	case http.StatusUnauthorized:
		c.refuse(err)
		fallthrough
	case http.StatusForbidden:
		err = usage.Errorf("%w", err)
	case http.StatusGone:
		err = missing{err}
	}
	return nil, err
}

// Unanswered is the error of a request that may or may not have arrived.
type Unanswered struct{ error }

func (u Unanswered) Unwrap() error { return u.error }

// missing is an error of the coordinator's that was an fs.ErrNotExist.
type missing struct{ error }

func (missing) Is(kind error) bool { return kind == fs.ErrNotExist }

var errStranger = errors.New("it is not the coordinator that made this join code")

// dial tries all of the code's addresses, each a moment after the one before, and keeps the first that has the right key.
func (c *Client) dial(ctx context.Context, protocol string) (*tls.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	addresses, first := c.code.Addresses, int(c.answered.Load())
	var won atomic.Pointer[tls.Conn]
	failures := make(chan error, len(addresses))
	for turn := range addresses {
		go func() {
			i := (first + turn) % len(addresses)
			wait.Sleep(ctx, time.Duration(turn)*100*time.Millisecond, nil)
			conn, err := c.dialOne(ctx, addresses[i], protocol)
			if err == nil && won.CompareAndSwap(nil, conn) {
				c.answered.Store(int32(i))
				cancel()
			} else if err == nil {
				_ = conn.Close()
			}
			failures <- err
		}()
	}
	var errs []error
	for range addresses {
		errs = append(errs, <-failures)
	}
	if conn := won.Load(); conn != nil {
		return conn, nil
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return errors.Is(err, errStranger) }); i >= 0 {
		return nil, errs[i]
	}
	return nil, fmt.Errorf("no coordinator answers at %s: %w", strings.Join(addresses, ", "), errs[0])
}

func (c *Client) dialOne(ctx context.Context, address, protocol string) (*tls.Conn, error) {
	network := "tcp"
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", path
	}
	dialer := tls.Dialer{Config: &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{protocol},
		InsecureSkipVerify: true, // the pin stands in for an authority and a name
		VerifyConnection: func(state tls.ConnectionState) error {
			if key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); pinOf(key) != c.code.pin {
				return fmt.Errorf("something answers at %s, but %w", address, errStranger)
			}
			return nil
		},
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn.(*tls.Conn), nil
}

// impatient is a connection that breaks when it stalls. The other side may need a while to sync what it was sent.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(4 * stall)) // a closed connection fails below
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(stall))
	_ = c.SetReadDeadline(time.Now().Add(4 * stall))
	return c.Conn.Write(p)
}
