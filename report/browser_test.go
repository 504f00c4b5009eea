package report_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/report"
)

// browser drives one tab of headless Chromium through the DevTools protocol, over pipes.
// Every step waits for its answer, so a slow machine only makes a test slower.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   map[any]bool // by the id of the navigation
}

type object = map[string]any

// findProgram returns the path of the first of the programs that is installed.
func findProgram(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.NotEqual(t, "true", os.Getenv("CI"), "%s is not on PATH, and CI must test the page", names[0])
	t.Skipf("%s is not on PATH: install it to test the page", names[0])
	return ""
}

func startBrowser(t *testing.T) *browser {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot hand Chromium its pipes on Windows")
	}
	path := findProgram(t, "chromium", "chromium-browser", "google-chrome")
	// Not t.TempDir, which fails the test if one of Chromium's children is still writing.
	profile, err := os.MkdirTemp("", "reseat-chromium")
	require.NoError(t, err)
	command := exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage",
		"--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // it does not start as root otherwise
	}
	theirRequests, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, theirReplies, err := os.Pipe()
	require.NoError(t, err)
	command.ExtraFiles = []*os.File{theirRequests, theirReplies}
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = requests.Close() // which tells Chromium to quit
		impatience := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() })
		_ = command.Wait()
		impatience.Stop()
		_ = replies.Close()
		_ = os.RemoveAll(profile)
	})
	require.NoError(t, theirRequests.Close())
	require.NoError(t, theirReplies.Close())
	require.NoError(t, replies.SetReadDeadline(time.Now().Add(8*time.Minute)))

	b := &browser{t: t, requests: requests, replies: bufio.NewReader(replies), loaded: map[any]bool{}}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	b.call("Page.enable", object{})
	b.call("Runtime.enable", object{})
	b.call("Page.setLifecycleEventsEnabled", object{"enabled": true})
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})

	return b
}

func (b *browser) call(method string, params object) object {
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	require.NoError(b.t, err)
	_, err = b.requests.Write(append(encoded, 0))
	require.NoError(b.t, err)
	for {
		if id, result := b.receive(); id == b.lastID {
			return result
		}
	}
}

// receive reads a reply or an event. An exception in the page fails the test.
func (b *browser) receive() (id int, result object) {
	encoded, err := b.replies.ReadBytes(0)
	require.NoError(b.t, err)
	var message struct {
		ID                    int
		Method                string
		Params, Result, Error object
	}
	require.NoError(b.t, json.Unmarshal(encoded[:len(encoded)-1], &message))
	require.Nil(b.t, message.Error)
	require.Nil(b.t, message.Result["exceptionDetails"])
	require.NotEqual(b.t, "Runtime.exceptionThrown", message.Method, "%v", message.Params)
	if message.Method == "Page.lifecycleEvent" && message.Params["name"] == "load" {
		b.loaded[message.Params["loaderId"]] = true
	}
	return message.ID, message.Result
}

// A screen is a width and a height in pixels.
type screen struct{ width, height int }

var (
	desktop = screen{1440, 900}
	laptop  = screen{1024, 768}
	phone   = screen{390, 800}
)

// open shows a report on a desktop, for the test t.
func (b *browser) open(t *testing.T, r report.Report) { b.openOn(t, desktop, r) }

func (b *browser) openOn(t *testing.T, s screen, r report.Report) {
	b.t = t
	b.call("Emulation.setDeviceMetricsOverride", object{"width": s.width, "height": s.height, "deviceScaleFactor": 1, "mobile": false})
	file, err := os.Create(filepath.Join(t.TempDir(), "plan.html"))
	require.NoError(t, err)
	require.NoError(t, r.WriteHTML(file))
	require.NoError(t, file.Close())
	address := url.URL{Scheme: "file", Path: file.Name()}
	for loader := b.call("Page.navigate", object{"url": address.String()})["loaderId"]; !b.loaded[loader]; {
		b.receive()
	}
}

func (b *browser) eval(expression string) any {
	reply := b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true})
	return reply["result"].(object)["value"]
}

// texts returns the text of each element that a selector matches.
func (b *browser) texts(selector string) []string {
	var texts []string
	for _, text := range b.eval("[...document.querySelectorAll(`" + selector + "`)].map((e) => e.textContent)").([]any) {
		texts = append(texts, text.(string))
	}
	return texts
}

// text returns that of the only element that a selector matches, as the reader sees it.
func (b *browser) text(selector string) string {
	require.Len(b.t, b.texts(selector), 1, selector)
	return strings.Join(strings.Fields(b.on(selector, "e.checkVisibility() ? e.innerText : ''").(string)), " ")
}

// on evaluates an expression about e, the first element that a selector matches.
func (b *browser) on(selector, expression string) any {
	return b.eval("((e) => " + expression + ")(document.querySelector(`" + selector + "`))")
}

// A box is where an element is on the screen.
type box struct{ left, top, right, bottom float64 }

func (x box) width() float64 { return x.right - x.left }

func (b *browser) box(selector string) box {
	sides := b.on(selector, "e.getBoundingClientRect().toJSON()").(object)
	return box{sides["left"].(float64), sides["top"].(float64), sides["right"].(float64), sides["bottom"].(float64)}
}

// inSight reports whether the middle of an element is on the screen, with nothing over it.
func (b *browser) inSight(selector string) bool {
	return b.on(selector, `{
		const { x, y, width, height } = e.getBoundingClientRect();
		return e.contains(document.elementFromPoint(x + width / 2, y + height / 2));
	}`).(bool)
}

// settle waits until the page has drawn what follows from a scroll.
func (b *browser) settle() {
	b.eval("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// click scrolls to an element if need be, and clicks its middle with the mouse.
func (b *browser) click(selector string) {
	if !b.inSight(selector) {
		b.on(selector, `e.scrollIntoView({ block: "center" })`)
		b.settle()
	}
	at := b.box(selector)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{
			"type": event, "x": (at.left + at.right) / 2, "y": (at.top + at.bottom) / 2, "button": "left", "clickCount": 1,
		})
	}
	b.settle()
}

// printed returns the text of the page as a PDF, with single spaces between its words.
func (b *browser) printed() string {
	reader := exec.Command(findProgram(b.t, "pdftotext"), "-layout", "-", "-")
	pdf, err := base64.StdEncoding.DecodeString(b.call("Page.printToPDF", object{})["data"].(string))
	require.NoError(b.t, err)
	reader.Stdin = bytes.NewReader(pdf)
	text, err := reader.Output()
	require.NoError(b.t, err)
	return strings.Join(strings.Fields(string(text)), " ")
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
		if key == "Enter" {
			event["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", event)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
	}
}

func (b *browser) search(text string) {
	b.press("/")
	b.call("Input.insertText", object{"text": text})
}

// lookUp searches for a name, and chooses the best match.
func (b *browser) lookUp(name string) {
	b.search(name)
	b.press("Enter")
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}
