package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/chromedp/chromedp/kb"
	"golang.org/x/net/websocket"
)

// firefox speaks WebDriver BiDi, which needs no driver program.
type firefox struct {
	socket  *websocket.Conn
	console *lockedBuffer
	tab     string
	calls   int
}

type object = map[string]any

func newFirefox(p *project) *browser {
	const origin = "http://localhost"
	preferences := p.write("firefox/user.js", fmt.Sprintf(`user_pref("network.dns.disabled", true); // it calls nobody
user_pref("browser.download.folderList", 2);
user_pref("browser.download.dir", %q);
`, filepath.Dir(p.write("downloads/empty", ""))))
	own := *p
	own.env = append(p.env[:len(p.env):len(p.env)], "HOME="+p.tmp)
	process := own.startProgram(needProgram(p.t, "firefox-esr"), "--headless", "--no-remote", "--profile", filepath.Dir(preferences),
		"--remote-debugging-port", "0", "--remote-allow-origins", origin)
	var address string
	eventually(p.t, "Firefox", func() bool {
		address = regexp.MustCompile(`ws://127\.0\.0\.1:\d+`).FindString(process.stderr.String())
		return address != ""
	})
	socket, err := websocket.Dial(address+"/session", "", origin)
	check(p.t, err)
	f := &firefox{socket: socket, console: &lockedBuffer{}}
	var created struct{ Context string }
	check(p.t, f.call("session.new", object{"capabilities": object{}}, nil))
	check(p.t, f.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil))
	check(p.t, f.call("browsingContext.create", object{"type": "tab"}, &created))
	f.tab = created.Context
	p.t.Cleanup(func() { // so that none of its processes writes to a folder that is being removed
		check(p.t, f.call("browser.close", object{}, nil))
		process.wait()
	})
	return &browser{f, p.t, f.console}
}

func (f *firefox) call(method string, params object, result any) error {
	f.calls++
	err := f.socket.SetDeadline(time.Now().Add(patience))
	if err == nil {
		err = websocket.JSON.Send(f.socket, object{"id": f.calls, "method": method, "params": params})
	}
	for err == nil {
		var message struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Text string }
		}
		switch err = websocket.JSON.Receive(f.socket, &message); {
		case err != nil:
		case message.ID != f.calls:
			_, err = fmt.Fprintln(f.console, message.Params.Text)
		case message.Error != "":
			return fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
	return err
}

func (f *firefox) navigate(url string) error {
	return f.call("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

func (f *firefox) resize(width int) error {
	return f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": 900}}, nil)
}

func (f *firefox) evaluate(script string) (string, error) {
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	err := f.call("script.evaluate", object{"expression": script, "target": object{"context": f.tab}, "awaitPromise": false}, &answer)
	return answer.Result.Value + answer.ExceptionDetails.Text, err
}

func (f *firefox) perform(device string, actions []object) error {
	return f.call("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (f *firefox) keys(text string) error {
	codes := map[string]string{kb.Enter: "\ue006", kb.Backspace: "\ue003", kb.Escape: "\ue00c", kb.ArrowLeft: "\ue012", kb.ArrowUp: "\ue013"} // WebDriver's
	var actions []object
	for _, character := range text {
		key := string(character)
		if code, ok := codes[key]; ok {
			key = code
		}
		actions = append(actions, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	return f.perform("key", actions)
}

func (f *firefox) mouse(button bool, points ...[2]float64) error {
	move := func(point [2]float64) object {
		return object{"type": "pointerMove", "x": int(point[0]), "y": int(point[1])}
	}
	last := move(points[len(points)-1])
	if !button {
		return f.perform("pointer", []object{last})
	}
	return f.perform("pointer", []object{move(points[0]), {"type": "pointerDown", "button": 0}, last, {"type": "pointerUp", "button": 0}})
}
