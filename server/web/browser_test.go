//go:build browser

package web_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// tab is a page open in headless Chromium. Any script error or blocked request fails its test.
type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1440, 900))

	console, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range console {
			if err != nil {
				return
			}
			// Refusals that the page shows to its user are logged as failed loads.
			if message.Source != "network" {
				t.Errorf("the page logged: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); closeBrowser(); stop(); <-drained })
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// await waits until a JavaScript expression is true.
func (b tab) await(expression string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !evaluate[bool](b, "Boolean("+expression+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s\nthe page says:\n%s", expression, evaluate[string](b, "document.body.innerText"))
		}
	}
}

func (b tab) awaitText(selector, text string) {
	b.Helper()
	b.await("document.querySelector(" + quoted(selector) + ")?.textContent.includes(" + quoted(text) + ")")
}

// typeInto replaces a field's text by keyboard.
func (b tab) typeInto(selector, keys string) {
	b.Helper()
	b.await("(field => (field.focus(), field.select(), document.activeElement === field))(document.querySelector(" + quoted(selector) + "))")
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) upload(paths ...string) {
	b.Helper()
	b.await(`document.querySelector("#catalog input")`)
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), paths))
}

// awaitChart waits until a chart has drawn in the colour of events.
func (b tab) awaitChart(id string) {
	b.Helper()
	b.await(`(canvas => canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
		.some((red, i, pixels) => i % 4 === 0 && red > 190 && pixels[i + 2] < 90))(document.querySelector("#` + id + ` canvas"))`)
}

// screenshots saves the page in light and dark, if EVENTVOL_SCREENSHOTS names a folder.
func (b tab) screenshots(name string) {
	b.Helper()
	folder := os.Getenv("EVENTVOL_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			b.Fatal(err)
		}
		b.do(chromedp.Sleep(300 * time.Millisecond))
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), picture, 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
