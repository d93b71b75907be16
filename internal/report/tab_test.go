package report_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// newBrowser starts Chromium, or skips the test.
func newBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and no -short")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeBrowser()
		stopProcess()
		stopWaiting()
	})
	must(t, chromedp.Do(ctx))
	return ctx
}

// A tab shows a page. Its test fails on a console message, an exception or
// a request for anything but the page.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(browser context.Context, t *testing.T, path string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	b, url := tab{t, ctx}, "file://"+path
	b.do(chromedp.Navigate(url))

	// A last message and a second load show that all before them has been heard.
	t.Cleanup(func() {
		eval[bool](b, `(console.log("end of test"), true)`)
		for message, err := range messages {
			if must(t, err); message.Text == "end of test" {
				break
			}
			t.Errorf("console: %s", message.Text)
		}
		b.do(chromedp.Navigate(url + "?again"))
		for event, err := range requests {
			must(t, err)
			if asked := event.Request.URL; asked == url+"?again" {
				break
			} else if asked != url && !strings.HasPrefix(asked, "data:") {
				t.Errorf("request: %s", asked)
			}
		}
	})
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, actions...))
}

// eval runs JavaScript, in which $ and $$ select elements.
func eval[T any](b tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("(($, $$) => ("+expression+"))((s) => document.querySelector(s), (s) => [...document.querySelectorAll(s)])"))
	must(b, err)
	return value
}

// await waits until a condition holds.
func (b tab) await(condition string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); !eval[bool](b, "Boolean("+condition+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s", condition)
		}
	}
}

// reveal scrolls to an element and returns its left, top, width and height.
func (b tab) reveal(selector string) [4]float64 {
	b.Helper()
	b.await(fmt.Sprintf("$(%q)", selector))
	return eval[[4]float64](b, fmt.Sprintf(
		`($(%q).scrollIntoView({block: "center"}), ["x", "y", "width", "height"].map((side) => $(%[1]q).getBoundingClientRect()[side]))`, selector))
}

func (b tab) click(selector string) {
	b.Helper()
	box := b.reveal(selector)
	b.do(chromedp.MouseClickXY(box[0]+box[2]/2, box[1]+box[3]/2))
}
