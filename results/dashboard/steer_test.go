package dashboard

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
)

// exposed is a loopback listener that says that it faces the network.
type exposed struct{ net.Listener }

func (e exposed) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: e.Listener.Addr().(*net.TCPAddr).Port}
}

func TestWhoMaySteer(t *testing.T) {
	dir := t.TempDir()
	db := resultstest.OpenAt(t, dir)
	resultstest.Add(t, db, study, func(*results.Trial) resultstest.Run { return resultstest.Run{State: store.Queued} })

	certified := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	certified.Close()
	pair, file := certified.TLS.Certificates[0], filepath.Join(t.TempDir(), "both.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	resultstest.Check(t, errors.Join(err, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600)))
	onNetwork := func(encrypted bool) *Server {
		server, err := Listen("0")
		resultstest.Check(t, err)
		if err := server.UseTLS(file, "missing.pem"); !usage.Is(err) {
			t.Errorf("a missing key: %v", err)
		}
		if server.listener = (exposed{server.listener}); encrypted {
			resultstest.Check(t, server.UseTLS(file, file))
		}
		return start(t, server, dir)
	}
	local, plain, encrypted := serve(t, dir), onNetwork(false), onNetwork(true)
	if plain.SteeringURL() != "" || !strings.HasPrefix(encrypted.SteeringURL(), "https://") || strings.Contains(local.URL(), local.steering) {
		t.Errorf("the links are %q, %q and %q", plain.SteeringURL(), encrypted.SteeringURL(), local.URL())
	}

	for i, c := range []struct {
		server        *Server
		method, verb  string
		token, header string
		status        int
		state         store.SweepState
	}{
		{local, "POST", "pause", "", "", 403, store.SweepActive},
		{local, "POST", "pause", local.token, "", 403, store.SweepActive},
		{local, "POST", "pause", encrypted.steering, "", 403, store.SweepActive},
		{local, "POST", "pause", local.steering, "Sec-Fetch-Site: same-site", 403, store.SweepActive},
		{local, "POST", "pause", local.steering, "Origin: http://other.example", 403, store.SweepActive},
		{local, "GET", "pause", local.steering, "", 404, store.SweepActive},
		{local, "POST", "remove", local.steering, "", 400, store.SweepActive},
		{plain, "POST", "pause", plain.steering, "", 403, store.SweepActive},
		{local, "POST", "pause", local.steering, "", 200, store.SweepPaused},
		{encrypted, "POST", "resume", encrypted.steering, "", 200, store.SweepActive},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, c.server.URL()+"api/steer?sweep=study&verb="+c.verb, nil)
		resultstest.Check(t, err)
		request.Header.Set("Ablate-Steering", c.token)
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			request.Header.Set(name, value)
		}
		response, err := certified.Client().Do(request)
		resultstest.Check(t, err)
		resultstest.Check(t, response.Body.Close())
		if state := resultstest.Load(t, db, "study").State; response.StatusCode != c.status || state != c.state {
			t.Errorf("case %d: got %d, and the sweep is %s", i, response.StatusCode, state)
		}
	}
}
