package link

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"ablate/internal/home"
)

// mostBytes is the size of the largest request.
const mostBytes = 64 << 20

// Handler serves the calls that Direct makes. It checks no key.
func Handler(call Call) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /call/{method}", func(w http.ResponseWriter, r *http.Request) {
		request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostBytes))
		if err != nil {
			http.Error(w, fmt.Sprintf("reading a request of at most %d MiB: %v", mostBytes>>20, err), http.StatusBadRequest)
		} else if answer, err := call(r.Context(), r.PathValue("method"), request); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			_, _ = w.Write(answer) // the caller notices
		}
	})
	return mux
}

// Direct calls the Handler at a base URL.
func Direct(client *http.Client, base string) Call {
	return func(ctx context.Context, method string, request []byte) ([]byte, error) {
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/call/"+method, bytes.NewReader(request))
		if err != nil {
			return nil, err
		}
		response, err := client.Do(post)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return nil, failure.Err
		}
		defer func() { _ = response.Body.Close() }() // it was only read
		answer, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != http.StatusOK {
			return nil, Refusal{response.StatusCode, strings.TrimSpace(string(answer))}
		}
		return answer, err
	}
}

// ServeLoopback answers the workers of this host who know the key, until ctx ends.
func ServeLoopback(ctx context.Context, key string, call Call) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	handler := Handler(call)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(given), []byte(key)) != 1 {
			// The key is new at each start, so a worker with an old one should ask the home again.
			http.Error(w, "wrong key", http.StatusGone)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }() // it ends only by Close
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return listener.Addr().String(), nil
}

// loopback calls the home's coordinator directly while that is on this host and suits, and else uses other.
func loopback(h home.Home, suits func(home.Owner) bool, other Call) Call {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	var known atomic.Pointer[Call]
	return func(ctx context.Context, method string, request []byte) ([]byte, error) {
		call := known.Load()
		if call == nil {
			owner, running, _ := h.Owner() // a home that cannot be read has no coordinator to offer
			if !running || !owner.Ready || !owner.Local() || owner.Direct == "" || !suits(owner) {
				return other(ctx, method, request)
			}
			call = new(Direct(client, "http://:"+owner.Key+"@"+owner.Direct))
			known.Store(call)
		}
		answer, err := (*call)(ctx, method, request)
		if err != nil {
			known.Store(nil)
		}
		return answer, err
	}
}
