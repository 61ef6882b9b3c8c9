package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a tab of a headless Chromium or Firefox.
type browser struct {
	driver
	t       testing.TB
	console *lockedBuffer // uncaught errors, and what the page's policy refused
}

// driver is what differs between the two.
type driver interface {
	navigate(url string) error
	evaluate(script string) (string, error)
	keys(text string) error
	mouse(button bool, points ...[2]float64) error // moves through the points, with the button down or up
	resize(width int) error
}

type chromium struct{ ctx context.Context }

func newBrowser(t testing.TB) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1400, 1200), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &browser{chromium{ctx}, t, &lockedBuffer{}}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if text := fmt.Sprintln(message); !strings.Contains(text, "Failed to load resource") { // the page shows those itself
				_, _ = b.console.Write([]byte(text))
			}
		}
	}()
	b.must(b.navigate("about:blank"))
	return b
}

func (c chromium) navigate(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }
func (c chromium) keys(text string) error    { return chromedp.Do(c.ctx, chromedp.KeyEvent(text)) }

func (c chromium) resize(width int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), 900))
}

func (c chromium) evaluate(script string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](script))
}

func (c chromium) mouse(button bool, points ...[2]float64) error {
	first, last := points[0], points[len(points)-1]
	if !button {
		return chromedp.Do(c.ctx, chromedp.MouseEvent("mouseMoved", last[0], last[1]))
	}
	return chromedp.Do(c.ctx, chromedp.MouseEvent("mouseMoved", first[0], first[1]),
		chromedp.MouseEvent("mousePressed", first[0], first[1], chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", last[0], last[1], chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", last[0], last[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// open loads a page afresh, even if only the part after # differs.
func (b *browser) open(url string) {
	b.t.Helper()
	b.must(errors.Join(b.navigate("about:blank"), b.navigate(url)))
}

func (b *browser) reload() {
	b.t.Helper()
	b.value(`(window.stale = true, location.reload())`)
	b.await(`!window.stale && all("main").length`, "1")
}

// value evaluates JavaScript, and gives the result as text. all(selector) is an array of elements, and texts(selector) of their texts.
func (b *browser) value(expression string) string {
	text, err := b.evaluate(`(() => { const all = (selector) => [...document.querySelectorAll(selector)], texts = (selector) => all(selector).map((e) => e.textContent);
		return String(` + expression + `) })()`)
	if err != nil {
		return err.Error()
	}
	return text
}

// await waits until an expression has a value.
func (b *browser) await(expression, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.value(expression) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q, not %q\nconsole: %s\npage: %s", expression, b.value(expression), want, b.console.String(), b.value("document.body.innerText"))
		}
	}
}

func (b *browser) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text), "true")
}

// press focuses an element and presses keys, as someone without a mouse would.
func (b *browser) press(selector, keys string) {
	b.t.Helper()
	b.await(fmt.Sprintf("(all(%[1]q)[0]?.focus(), document.activeElement.matches(%[1]q))", selector), "true")
	b.must(b.keys(keys))
}

// filter types over what the box holds.
func (b *browser) filter(text string) {
	b.t.Helper()
	b.await(`(all("#filter")[0]?.select(), all("#filter").length)`, "1")
	b.press("#filter", kb.Backspace+text+kb.Enter)
}

// point scrolls to an element, and gives the place in the window at some shares of its width and height.
func (b *browser) point(selector string, x, y float64) (point [2]float64) {
	b.t.Helper()
	b.await(fmt.Sprintf("all(%q).length > 0", selector), "true")
	_, err := fmt.Sscan(b.value(fmt.Sprintf(`all(%q).slice(0, 1).map((e) => (e.scrollIntoView({block: "nearest"}), e.getBoundingClientRect()))
		.map((box) => (box.left + %g * box.width) + " " + (box.top + %g * box.height))`, selector, x, y)), &point[0], &point[1])
	b.must(err)
	return point
}

// awaitRefresh waits until the page has drawn an answer that it asked for after this call.
func (b *browser) awaitRefresh() {
	b.t.Helper()
	b.value(`(performance.clearResourceTimings(), 0)`)
	b.await(`performance.getEntriesByType("resource").filter((e) => /api.(table|trial)\?/.test(e.name)).length >= 2`, "true")
}
