package join

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"ablate/internal/home"
	"ablate/internal/wait"
)

// Door is a coordinator's listener. It answers only those who hold one of the home's codes.
type Door struct {
	home     home.Home
	listener net.Listener
	server   *http.Server
	routes   *http.ServeMux
	recheck  time.Duration // how often a request that lasts is checked again
}

// helloPath answers any valid code with the home's path. It is the same in all releases.
const helloPath = "/hello"

// Listen binds an address. For port 0 it takes the port of the previous address if that is free, so that codes go on working.
func Listen(h home.Home, address, previous string) (*Door, error) {
	key, err := keyOf(h)
	if err != nil {
		return nil, err
	}
	// Clients look only at the key.
	template := &x509.Certificate{NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public().(ed25519.PublicKey), key)
	if err != nil {
		return nil, err
	}
	d := &Door{home: h, routes: http.NewServeMux(), recheck: 2 * time.Second}
	host, port, _ := net.SplitHostPort(address)
	if _, last, _ := net.SplitHostPort(previous); port == "0" && last != "" {
		d.listener, _ = net.Listen("tcp", net.JoinHostPort(host, last))
	}
	if d.listener == nil {
		if d.listener, err = net.Listen("tcp", address); err != nil {
			return nil, err
		}
	}
	d.server = &http.Server{
		Handler: d.routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * stall, MaxHeaderBytes: 64 << 10,
		ErrorLog:  log.New(io.Discard, "", 0), // each port scan would be logged
		HTTP2:     &http.HTTP2Config{SendPingTimeout: stall, MaxConcurrentStreams: 10_000},
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}},
	}
	d.Handle(Worker, "GET "+helloPath, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, string(h)) }))
	return d, nil
}

// Address is the one that was bound.
func (d *Door) Address() string { return d.listener.Addr().String() }

// Serve answers until Close is called.
func (d *Door) Serve() { _ = d.server.ServeTLS(d.listener, "", "") } // it goes on after errors that may pass

// Close ends all connections.
func (d *Door) Close() {
	_ = d.server.Close()
	_ = d.listener.Close() // in case it was never served
}

// Handle adds a route of http.ServeMux for those who have a role. A submitter has a worker's too.
func (d *Door) Handle(needed Role, pattern string, handler http.Handler) {
	d.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		secret, _ := hex.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) // what is no secret gives no role
		switch role, err := roleOf(d.home, secret); {
		case errors.Is(err, errRefused):
			w.Header().Set("Connection", "close")
			http.Error(w, err.Error()+"; ask for another from `ablate invite`", http.StatusUnauthorized)
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			ctx, cancel := context.WithCancel(context.WithValue(r.Context(), roleKey{}, role))
			var watching sync.WaitGroup
			defer watching.Wait() // w must not be used afterwards
			defer cancel()
			watching.Go(func() { // a long call or transfer does not outlast its code
				for wait.Sleep(ctx, d.recheck, nil) {
					if _, err := roleOf(d.home, secret); errors.Is(err, errRefused) {
						connection := http.NewResponseController(w)
						_, _ = connection.SetReadDeadline(time.Now()), connection.SetWriteDeadline(time.Now()) // they fail only if it is closed
						cancel()
					}
				}
			})
			if r = r.WithContext(ctx); Allow(w, r, needed) {
				handler.ServeHTTP(w, r)
			}
		}
	})
}

type roleKey struct{}

// Allow reports whether a request's code has a role. If not, it answers the request.
func Allow(w http.ResponseWriter, r *http.Request, needed Role) bool {
	role := r.Context().Value(roleKey{})
	if role != needed && role != Submitter {
		http.Error(w, "this is a worker's code, which can only run trials; to submit, steer and read, ask for one from `ablate invite --submit`", http.StatusForbidden)
		return false
	}
	return true
}

// Answer makes a handler of a function that may fail before it has written anything. An error that wraps
// fs.ErrNotExist does so for the client too.
func Answer(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watched := &watchedWriter{ResponseWriter: w}
		if err := handle(watched, r); err != nil && watched.written {
			_ = http.NewResponseController(w).Flush() // so that a client who asks for the rest gets the error
			panic(http.ErrAbortHandler)               // so that a part is not taken for the whole
		} else if errors.Is(err, fs.ErrNotExist) {
			http.Error(w, err.Error(), http.StatusGone) // 404 is for a route that another release lacks
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

type watchedWriter struct {
	http.ResponseWriter
	written bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.written = true
	return w.ResponseWriter.Write(p)
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
