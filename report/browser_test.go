package report_test

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

func findChromium(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot hand Chromium its pipes on Windows")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.NotEqual(t, "true", os.Getenv("CI"), "chromium is not on PATH, and CI must test the page")
	t.Skip("chromium is not on PATH: install it to test the page")
	return ""
}

func startBrowser(t *testing.T) *browser {
	path := findChromium(t)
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
	b.call("Emulation.setDeviceMetricsOverride", object{"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false})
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

// open shows a report, for the test t.
func (b *browser) open(t *testing.T, r report.Report) {
	b.t = t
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

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}
