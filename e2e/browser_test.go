package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is a tab of a headless Chromium.
type browser struct {
	t       testing.TB
	ctx     context.Context
	console lockedBuffer // uncaught errors, and what the page's policy refused
}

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
	b := &browser{t: t, ctx: ctx}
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
	b.do(chromedp.Navigate("about:blank"))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// value evaluates JavaScript, in which all(selector) is an array of elements, and gives the result as text.
func (b *browser) value(expression string) string {
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		`(() => { const all = (selector) => [...document.querySelectorAll(selector)]; return String(`+expression+`) })()`))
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
	b.do(chromedp.KeyEvent(keys))
}
