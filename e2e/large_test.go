package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"ablate/results/resultstest"
)

// BenchmarkDashboard times pages from their request until they are painted, on the large home of bench/commands.sh.
func BenchmarkDashboard(b *testing.B) {
	home := os.Getenv("ABLATE_TEST_LARGE_HOME")
	if home == "" {
		b.Skip("ABLATE_TEST_LARGE_HOME is not set")
	}
	server := exec.Command(binary, "dashboard", "--listen", "0", "--home", home)
	output, err := server.StdoutPipe()
	resultstest.Check(b, cmp.Or(err, server.Start()))
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	address, err := bufio.NewReader(output).ReadString('\n')
	resultstest.Check(b, err)
	for _, page := range []struct{ name, view, ready string }{
		{"sweeps", "", ".sweeps a"}, {"curves", "sweep=large", ".series"}, {"parallel", "sweep=large&tab=parallel", "canvas"},
	} {
		b.Run(page.name, func(b *testing.B) {
			tab := newBrowser(b)
			for b.Loop() {
				tab.open(strings.TrimSpace(address) + "#" + page.view)
				tab.await(fmt.Sprintf("all(%q).length > 0", page.ready), "true")
				_, err := chromedp.Run(tab.driver.(chromium).ctx, chromedp.CaptureScreenshot())
				resultstest.Check(b, err)
			}
		})
	}
}
