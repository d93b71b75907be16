package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	moved    = input.DispatchMouseEventTypeMouseMoved
	pressed  = input.DispatchMouseEventTypeMousePressed
	released = input.DispatchMouseEventTypeMouseReleased

	shownRange = `$("#range").textContent`
	wholeRange = "2024-03-01 00:00 to 2024-03-01 16:40"
)

// painted says whether the canvas of a trace has the colour of a legend's entry.
func painted(trace int, entry string) string {
	return fmt.Sprintf(`((canvas, [r, g, b]) => {
		if (!canvas) return false;
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		copy.drawImage(canvas, 0, 0);
		return copy.getImageData(0, 0, canvas.width, canvas.height).data
			.some((v, i, all) => i %% 4 === 0 && v == r && all[i + 1] == g && all[i + 2] == b && all[i + 3] === 255);
	})($$(".trace")[%d].querySelector("canvas"), getComputedStyle($(%q)).color.match(/\d+/g))`, trace, entry)
}

func TestInBrowser(t *testing.T) {
	browser, folder := newBrowser(t), t.TempDir()
	names := []string{"flow", hostileName, "head", "power"}
	model, logPage := filepath.Join(folder, "plant.npz"), filepath.Join(folder, "log.html")
	run(t, "learn", writePlant(t, names, 1500, false), "-o", model)
	run(t, "report", "-m", model, writePlant(t, names, 1001, true), "-o", logPage)

	t.Run("traces", func(t *testing.T) {
		b := open(browser, t, logPage)
		b.reveal(".trace")
		b.await(painted(0, ".measured") + "&&" + painted(1, ".filled") + "&&" + painted(2, ".fault"))
		if eval[bool](b, painted(0, ".filled")+"||"+painted(0, ".fault")) {
			t.Error("a complete and healthy sensor shows filled values or a fault")
		}
		b.await(fmt.Sprintf(`%s === %q && $$(".trace h3")[1].textContent === %q && !$("img")`, shownRange, wholeRange, hostileName))

		// Drag from 03:00 to 04:30, around the gap.
		box := b.reveal(".u-over")
		from, to, y := box[0]+0.18*box[2], box[0]+0.27*box[2], box[1]+box[3]/2
		b.do(chromedp.MouseEvent(moved, from, y), chromedp.MouseEvent(pressed, from, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent(moved, to, y, chromedp.ButtonLeft), chromedp.MouseEvent(released, to, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.await(`/ (02:5|03:0)\d to .* 04:[23]\d$/.test(` + shownRange + `)`)
		b.await("!" + painted(2, ".fault"))
		b.do(chromedp.MouseEvent(moved, box[0]+box[2]/2, y))
		b.await(`/^filled [\d.]+ \(90%: /.test($$(".readout")[1].textContent) && /^[\d.]+ · /.test($$(".readout")[0].textContent)`)

		eval[bool](b, `($(".trace").focus(), true)`)
		for _, step := range [][2]string{{"0", wholeRange}, {"+", "2024-03-01 04:10 to 2024-03-01 12:30"}, {kb.ArrowLeft, "2024-03-01 02:05 to 2024-03-01 10:25"}} {
			b.do(chromedp.KeyEvent(step[0]))
			b.await(fmt.Sprintf("%s === %q", shownRange, step[1]))
		}
		b.click("[data-event]")
		b.await(`document.activeElement === $$(".trace")[2] && / 08:\d\d to .* 13:\d\d$/.test(` + shownRange + `)`)

		light := eval[string](b, `getComputedStyle($(".measured")).color`)
		b.click("#theme")
		b.await(fmt.Sprintf(`getComputedStyle($(".measured")).color !== %q && %s`, light, painted(2, ".measured")))
		b.click("#find")
		b.do(chromedp.KeyEvent("pow"))
		b.await(`$$(".trace:not([hidden]) h3").map((h) => h.textContent).join() === "power"`)
	})

	t.Run("links", func(t *testing.T) {
		b := open(browser, t, logPage)
		const agrees = `$(".edge.chosen")?.dataset.link === $("#link").value && $$("#link-figures figure").length === 4 &&
			$$("#link-figures h3").slice(2).every((h) => $("#link").selectedOptions[0].text.includes(h.textContent.replace("Tuning curves of ", "")))`
		b.await(agrees)
		first := eval[string](b, `$("#link-figures").innerHTML`)
		eval[bool](b, `($("#link").focus(), true)`)
		b.do(chromedp.KeyEvent(kb.ArrowDown))
		b.await(`$("#link").value === "1" &&` + agrees)
		if eval[string](b, `$("#link-figures").innerHTML`) == first {
			t.Error("another link has the same figures")
		}
		for node := range names {
			b.click(fmt.Sprintf(".node:nth-last-child(%d) circle", len(names)-node))
			b.await(fmt.Sprintf(`$("#link-figures").textContent.includes(%q) && !$("img") && %s`, "Tuning curves of "+names[node], agrees))
		}
	})

	// Each of these has another kind of axis, or no traces.
	plant, err := os.ReadFile(writePlant(t, names, 300, false))
	must(t, err)
	_, rows, _ := strings.Cut(string(plant), "\n")
	devices := filepath.Join(folder, "devices.csv")
	must(t, os.WriteFile(devices, []byte("time,a,b,c,d,device\n"+strings.ReplaceAll(rows, "\n", ",north\n")+strings.ReplaceAll(rows, "\n", ",south\n")), 0o600))
	for name, c := range map[string]struct {
		args  []string
		ready string
	}{
		"devices": {[]string{devices}, shownRange + ` === "north 2024-03-01 00:00 to south 2024-03-01 04:59" &&` + painted(0, ".measured")},
		"rows":    {[]string{devices, "--time=none", "--by=none"}, shownRange + ` === "row 1 to row 600" &&` + painted(0, ".measured")},
		"model":   {[]string{model}, `$(".edge.chosen") && $("#link-figures svg")`},
	} {
		t.Run("narrow "+name, func(t *testing.T) {
			path := filepath.Join(folder, name+".html")
			run(t, append([]string{"report", "-o", path}, c.args...)...)
			b := open(browser, t, path)
			b.do(chromedp.EmulateViewport(360, 700))
			b.reveal(".trace, .graph")
			b.await(c.ready)
			b.await(`document.documentElement.scrollWidth <= 360`)
		})
	}
}
