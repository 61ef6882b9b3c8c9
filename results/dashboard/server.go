// Package dashboard shows results in a browser: live from a server, or as a
// report in one file. The page's own code is in web/.
package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ablate/internal/control"
	"ablate/internal/usage"
	"ablate/sweeps"
)

//go:embed web
var web embed.FS

// DefaultPort is where the search for a free port starts.
const DefaultPort = 7070

// Server is a dashboard that listens.
type Server struct {
	listener net.Listener
	name     string // the host that it was asked to listen on
	token    string // starts every path. A cookie would also go to other users' servers on this host
	steering string // the token that steering needs as well. It is new at each start, and travels only in a header

	certificate *x509.Certificate // nil without TLS
}

// TokenVariable names the environment variable that keeps the token the same from one start to the next.
const TokenVariable = "ABLATE_DASHBOARD_TOKEN"

// Listen takes HOST:PORT, or a port alone for loopback. With no address it takes
// the first free loopback port from DefaultPort on.
func Listen(address string) (*Server, error) {
	token := cmp.Or(os.Getenv(TokenVariable), rand.Text())
	if !regexp.MustCompile(`^[\w-]{16,}$`).MatchString(token) {
		return nil, usage.Errorf("%s must be 16 or more letters, digits, - or _", TokenVariable)
	}
	if address == "" {
		for port := DefaultPort; ; port++ {
			if s, err := Listen(strconv.Itoa(port)); !errors.Is(err, syscall.EADDRINUSE) {
				return s, err
			}
		}
	}
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return nil, usage.Errorf("the dashboard's address is PORT or HOST:PORT, not %q", strings.TrimPrefix(address, ":"))
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("starting the dashboard: %w", err)
	}
	return &Server{listener: listener, name: host, token: token, steering: rand.Text()}, nil
}

// UseTLS encrypts the dashboard with a certificate and its key, both PEM files. Call it before Serve.
func (s *Server) UseTLS(certificateFile, keyFile string) error {
	pair, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	if err != nil {
		return usage.Errorf("the dashboard's certificate %s and key %s: %w", certificateFile, keyFile, err)
	}
	s.listener, s.certificate = tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{pair}}), pair.Leaf
	return nil
}

func (s *Server) address() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Exposed reports whether other hosts can reach the dashboard.
func (s *Server) Exposed() bool { return !s.address().IP.IsLoopback() }

// URL is the address for a browser. Whoever has it can read the home.
func (s *Server) URL() string {
	address := url.URL{Scheme: "http", Host: s.address().String(), Path: "/" + s.token + "/"}
	host := s.name
	if s.address().IP.IsUnspecified() {
		host = "127.0.0.1"
		address.Host = net.JoinHostPort(host, strconv.Itoa(s.address().Port))
	}
	if c := s.certificate; c != nil {
		if i := slices.IndexFunc(c.DNSNames, func(name string) bool { return !strings.HasPrefix(name, "*") }); i >= 0 && c.VerifyHostname(host) != nil {
			host = c.DNSNames[i]
		}
		address.Scheme, address.Host = "https", net.JoinHostPort(host, strconv.Itoa(s.address().Port))
	}
	return address.String()
}

// SteeringURL is URL with the right to pause, resume, cancel and retry. It is empty where the network could read it.
// The page takes the token out of the address, so a link that is copied from there only reads.
func (s *Server) SteeringURL() string {
	if s.Exposed() && s.certificate == nil {
		return ""
	}
	return s.URL() + "#steer=" + s.steering
}

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context, source control.API, workloads sweeps.Workloads) error {
	a := &api{source, workloads}
	files, _ := fs.Sub(web, "web") // it is embedded
	mux := a.routes()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("POST /api/steer", s.guardSteering(handler(a.steer)))
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(s.guard(mux)), ReadHeaderTimeout: 10 * time.Second,
		ErrorLog: log.New(io.Discard, "", 0)} // a browser that doubts the certificate says so itself
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) guardSteering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.SteeringURL() == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Ablate-Steering")), []byte(s.steering)) != 1 {
			http.Error(w, "This link only reads. The one that steers is printed when the dashboard starts, on loopback or with TLS.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.answersTo(r.Host) {
			http.Error(w, "The dashboard does not answer to this host name. Open it as localhost.", http.StatusForbidden)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		switch token, _, within := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "This address lacks the dashboard's token, which is new at each start. "+
				"Open the whole address that `ablate dashboard` or `ablate serve` printed; for serve, `ablate status` shows it too.", http.StatusForbidden)
		case !within: // the page's links are relative
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			http.StripPrefix("/"+s.token, next).ServeHTTP(w, r)
		}
	})
}

// answersTo refuses names that another site could point at this host to read the results.
// Any port will do, so that a forwarded one works.
func (s *Server) answersTo(authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	if s.certificate != nil && s.certificate.VerifyHostname(host) == nil {
		return true
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || s.Exposed()
	}
	machine, _ := os.Hostname() // without one, the other names remain
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.name) || s.Exposed() && strings.EqualFold(host, machine)
}
