package dashboard

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/table"
)

const study = "command: [train]\nrows: [{label: '<script>alert(1)</script> & 学習', a: -1}, {label: b, a: 2}]"

func studyRun(*results.Trial) resultstest.Run {
	return resultstest.Run{Curves: map[string][]float64{"<b>loss": {-1.5}}, Media: map[string][]byte{"page": []byte("<html><script>")}}
}

func serve(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := Listen("0")
	resultstest.Check(t, err)
	if server.Exposed() {
		t.Errorf("it listens at %s", server.address())
	}
	return start(t, server, dir)
}

func start(t *testing.T, server *Server, dir string) *Server {
	served := make(chan error)
	local := &control.Local{Home: home.Home(dir), Workloads: resultstest.Workloads, Streams: control.Streams{Notices: io.Discard}}
	go func() { served <- errors.Join(server.Serve(t.Context(), local, resultstest.Workloads), local.Close()) }()
	t.Cleanup(func() { resultstest.Check(t, <-served) })
	return server
}

func TestServer(t *testing.T) {
	dir := t.TempDir()
	trial := resultstest.Add(t, resultstest.OpenAt(t, dir), study, studyRun).Trials[0].ID
	server := serve(t, dir)

	// Each request goes to the test's own server. Only its Host header varies.
	for _, c := range []struct {
		method, host, path string
		status             int
		want               string // in the headers or the body
	}{
		{"GET", "localhost:9000", "", 200, "default-src 'self'"},
		{"GET", "[::1]:7070", "app.js", 200, "text/javascript"},
		{"GET", "other.example", "api/status", 403, "host name"},
		{"GET", "localhost.other.example", "", 403, "host name"},
		{"GET", "192.0.2.1", "", 403, "host name"},
		{"POST", "", "api/table?sweep=study", 405, ""},
		{"DELETE", "", "", 405, ""},
		{"GET", "", "api/table?sweep=studdy", 404, "did you mean study?"},
		{"GET", "", "api/table?sweep=study&where=a", 400, "is no condition"},
		{"GET", "", "api/table?sweep=study&where=a%3D7", 200, `"rows":[]`},
		{"GET", "", "api/curves?metric=%3Cb%3Eloss&series=" + trial + "@study", 200, "[[100,-1.5,0]]"},
		{"GET", "", "api/trial?trial=" + trial[:6], 200, `"sweep":"study"`},
		{"GET", "", "api/media?name=page&step=100&trial=" + trial, 200, "Content-Type: application/octet-stream"},
		{"GET", "", "api/media?name=other&step=100&trial=" + trial, 404, ""},
		{"GET", "", "api/export?sweep=study&format=tex", 200, "filename=study.tex"},
		{"GET", "", "api/export?sweep=study&format=exe", 400, "the formats are"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, server.URL()+c.path, nil)
		resultstest.Check(t, err)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		resultstest.Check(t, err)
		var got strings.Builder
		_, err = io.Copy(&got, response.Body)
		resultstest.Check(t, errors.Join(err, response.Header.Write(&got), response.Body.Close()))
		if response.StatusCode != c.status || !strings.Contains(got.String(), c.want) {
			t.Errorf("%+v: got %d\n%s", c, response.StatusCode, got.String())
		}
	}
}

func TestOnlyTheTokenOpensIt(t *testing.T) {
	dir := t.TempDir()
	resultstest.Add(t, resultstest.OpenAt(t, dir), study, studyRun)
	server, other := serve(t, dir), serve(t, dir)
	t.Setenv(TokenVariable, "a-token_of-my-own")
	fixed := serve(t, dir)
	for url, want := range map[string]int{
		origin(server): 403, origin(server) + "api/status": 403, origin(server) + "app.js": 403, origin(server) + "/api/status": 403,
		origin(server) + other.token + "/api/status":       403,
		origin(server) + server.token[:20] + "/api/status": 403,
		origin(server) + server.token + "x/api/status":     403,
		origin(server) + server.token:                      200,
		origin(server) + server.token + "/api/status":      200,
		origin(fixed) + "a-token_of-my-own/api/status":     200,
	} {
		response, err := http.Get(url)
		resultstest.Check(t, err)
		body, err := io.ReadAll(response.Body)
		resultstest.Check(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != want || want == 403 && strings.Contains(string(body), server.token) {
			t.Errorf("%s: got %d\n%s", url, response.StatusCode, body)
		}
	}
	for _, token := range []string{"short", "long enough/but no path"} {
		t.Setenv(TokenVariable, token)
		if _, err := Listen("0"); !usage.Is(err) {
			t.Errorf("%q: %v", token, err)
		}
	}
}

func origin(s *Server) string { return "http://" + s.address().String() + "/" }

func TestABadAddressIsAUsageError(t *testing.T) {
	for _, address := range []string{"seventy", "70000", "localhost:", "-1"} {
		if _, err := Listen(address); !usage.Is(err) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestTheReportKeepsTextAsText(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	for _, where := range []string{"a<9", "a>9"} { // all the trials, and none
		resultstest.Check(t, s.Apply(t.Context(), results.View{Where: []string{where}}))
		var page strings.Builder
		resultstest.Check(t, WriteReport(t.Context(), &page, s, table.Options{}))
		for _, unwanted := range []string{"<script", "<b>", "http:", "https:", "ZgotmplZ"} {
			if strings.Contains(page.String(), unwanted) {
				t.Errorf("the report has %s", unwanted)
			}
		}
		if has := strings.Contains(page.String(), `&lt;/script&gt; &amp; 学習</td><td class="number">-1</td>`); has != (where == "a<9") {
			t.Errorf("with %s:\n%s", where, page.String())
		}
	}
}
