package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"ablate/trainer/media"
)

// gatedProgram reports up to step 2, and once more when the file `gate` exists. Trials with the lower rate do not wait.
const gatedProgram = `#!/bin/sh
rate=${1#--rate=}
echo "<img src=x onerror=alert(1)> learning at $rate"
echo "ablate: {\"step\": 0, \"loss\": $ABLATE_SEED}"
for step in 1 2; do
  cp picture.png "$ABLATE_MEDIA_DIR/$step.png"; cp sound.wav "$ABLATE_MEDIA_DIR/$step.wav"
  echo "ablate: {\"step\": $step, \"loss\": -$step.$rate, \"media\": {\"revealed\": \"$ABLATE_MEDIA_DIR/$step.png\", \"stego\": \"$ABLATE_MEDIA_DIR/$step.wav\"}}"
done
while [ "$rate" != 1 ] && [ ! -e gate ]; do sleep 0.1; done
echo "ablate: {\"step\": 3, \"loss\": -3.$rate}"
`

const awkwardLabel = "<script>alert(1)</script> =1+1 a|b_c 5% & 学習"

func (p *project) startDashboard(port string) (dashboard *process, address string) {
	dashboard = p.start("dashboard", "--listen", port)
	eventually(p.t, "the dashboard's address", func() bool {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`).FindString(dashboard.stdout.String())
		return address != ""
	})
	return dashboard, address
}

// tour is a project whose dashboard is at address, and a browser.
type tour struct {
	*project
	*browser
	t       *testing.T
	address string
}

// visit makes a subtest that uses the same home and browser, and leaves no error in its console.
func (v tour) visit(name string, steps func(tour)) {
	v.t.Run(name, func(t *testing.T) {
		p, b, before := *v.project, *v.browser, v.console.String()
		p.t, b.t = t, t
		b.must(b.resize(1400))
		steps(tour{&p, &b, t, v.address})
		if messages := strings.TrimPrefix(b.console.String(), before); messages != "" {
			t.Errorf("the console has:\n%s", messages)
		}
	})
}

func TestDashboard(t *testing.T) {
	t.Parallel()
	v := tour{project: newProject(t), browser: newBrowser(t), t: t}
	v.visit("during a run", duringARun)

	_, v.address = v.startDashboard("0")
	serve := v.start("serve", "--listen", "0")
	serve.awaitNotice("Dashboard: ")
	worker := v.start("worker", "--slots", "2")
	runFinishedSweeps(v)
	v.visit("copies, short trials, texts and commands", oddTrials)
	v.visit("the main pages", mainPages)
	v.visit("the main pages in Firefox", func(v tour) {
		v.browser = newFirefox(v.project)
		v.visit("as in Chromium", mainPages)
		v.visit("a download", func(v tour) {
			v.open(v.address + "#sweep=grid")
			v.press("#export", kb.Enter)
			v.press("#export-csv", kb.Enter)
			eventually(v.t, "the file", func() bool { return strings.Contains(v.read("downloads/grid.csv"), "label,lr,optimizer") })
		})
	})
	v.visit("it shows nothing false", nothingFalse)
	v.visit("it says when it is not live", notLive)
	v.visit("export is what is on screen", exports)
	v.visit("it keeps your place", keepsThePlace)
	v.visit("it can be read", readable)
	v.visit("a trial on a separate worker", func(v tour) { liveTrial(v, serve, worker) })
}

func picture(t *testing.T, width, height int) string {
	var file bytes.Buffer
	check(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))))
	return file.String()
}

func duringARun(v tour) {
	t, p, b := v.t, v.project, v.browser
	p.write("picture.png", picture(t, 24, 24))
	p.write("sound.wav", string(media.EncodeWAV(make([]float32, 44100))))
	p.write("train", gatedProgram)
	p.write("live.yaml", `
command: [./train, "${args}"]
shared: [.]
metric: {name: loss}
seeds: [1, 2]
rows:
  - {label: "`+awkwardLabel+`", rate: 1}
  - {label: slow, rate: 5}
`)
	dashboard, address := p.startDashboard("0")
	b.open(address)
	b.awaitText("Nothing has run here yet")

	run := p.start("run", "live.yaml", "--slots", "2")
	b.await(`all(".tally span").map((e) => e.textContent)`, "2 done,2 running")
	b.awaitText("2 of 2") // the worker's slots

	const labels = `all("#results .trials + td").map((cell) => cell.textContent)`
	b.press(".sweeps a", kb.Enter)
	b.await(labels, awkwardLabel+",slow")
	b.awaitText("(-2.500 ± 0.000)")
	b.await(`all(".series .line").length`, "2")
	b.press("#chart-loss", kb.ArrowLeft+kb.ArrowLeft)
	b.await(`all(".tip b").map((e) => e.textContent)`, "step 2,-2.1,-2.5")

	t.Log("The URL holds the view")
	b.press("#sort-1", kb.Enter+kb.Enter)
	b.await(labels, "slow,"+awkwardLabel)
	b.press("#results tbody input", " ")
	b.await(`all(".series .line").length`, "1")
	b.reload()
	b.await(labels+`+ all(".series .line").length`, "slow,"+awkwardLabel+"1")

	t.Log("Filters")
	b.must(b.keys("/"))
	b.await(`(document.activeElement.select?.(), document.activeElement.id)`, "filter") // the driver types the slash as well
	b.must(b.keys("rat=5" + kb.Enter))
	b.awaitText("did you mean rate?")
	b.must(b.keys(kb.Backspace + kb.Backspace + "e=5" + kb.Enter))
	b.await(labels, "slow")

	t.Log("A running trial's page")
	b.press("#results .trials a", kb.Enter)
	b.await(`all("#log")[0].textContent.includes("<img src=x onerror=alert(1)> learning at 5")`, "true")
	b.await(`all("#picture-revealed").map((e) => e.alt + " " + e.naturalWidth)`, "revealed at step 2 24")
	b.await(`all("#sound-stego")[0].duration`, "1")
	b.press("#step", kb.ArrowLeft)
	b.await(`all("#picture-revealed")[0].alt`, "revealed at step 1")

	p.write("gate", "")
	if status := run.wait().status; status != 0 {
		t.Fatalf("run ended with %d", status)
	}
	b.await(`all(".title .badge, figcaption b").map((e) => e.textContent)`, "done,-3.500")
	b.await(`document.activeElement.id`, "step")

	t.Log("The other views, after the coordinator has gone")
	b.open(address + "#sweep=live&tab=parallel")
	b.await(labels, "slow,"+awkwardLabel)
	b.press("#axis-0", kb.ArrowUp)
	b.awaitText("1 row")
	b.press("#tab-effects", kb.Enter)
	b.await(`all("#effects .change b, #effects svg").map((e) => e.ariaLabel ?? e.textContent)`, "better,-0.400")

	before := b.value(`getComputedStyle(document.body).backgroundColor`)
	b.press("#theme", kb.Enter)
	b.await(`getComputedStyle(document.body).backgroundColor !== "`+before+`"`, "true")

	dashboard.kill()
	b.awaitText("Disconnected")

	t.Log("The report stands alone")
	p.run("report", "live", "-o", "report.html")
	b.open("file://" + filepath.Join(p.dir, "report.html"))
	b.awaitText(awkwardLabel)
	b.await(`all("img").every((e) => e.naturalWidth > 0) && all(".pictures img").length`, "2")
	b.await(`all("audio").map((e) => e.duration)`, "1,1")
	b.await(`all("script").length + performance.getEntriesByType("resource").length`, "0")
}

// oddProgram ignores its seed, reports a text and a list, and at rate 3 ends early under seed 2.
const oddProgram = `#!/bin/sh
rate=${1#--rate=} last=5
[ "$rate $ABLATE_SEED" != "3 2" ] || last=2
for step in $(seq $last); do
  echo "ablate: {\"step\": $step, \"loss\": $rate.$((9 - step)), \"worst\": \"<b>=cat</b> $step\", \"confusion\": [[5, 1], [0, $step]]}"
done
`

func oddTrials(v tour) {
	t, p, b := v.t, v.project, v.browser
	p.write("train", oddProgram)
	p.write("s.yaml", "command: [./train, '${args}']\nmetric: {name: loss}\nseeds: [1, 2]\nparameters: {rate: [1, 2, 3]}")
	mustContain(t, p.run("run", "s.yaml"), "3.550† ±", "ended at step 2 of 5")
	mustContain(t, p.run("trials", "s"), "<b>=cat</b> 5", "<b>=cat</b> 2")
	var rows []struct {
		ID, Command string
		Texts       map[string]any
	}
	p.json(&rows, "trials", "s")
	short := rows[5]
	if got := fmt.Sprint(short.Texts); got != "map[confusion:[[5 1] [0 2]] worst:<b>=cat</b> 2]" || !strings.Contains(short.Command, "--rate=3") {
		t.Errorf("got %+v", short)
	}

	b.open(v.address + "#sweep=s")
	b.await(`all("#results tbody tr").map((row) => [...row.cells].slice(3, 5).map((cell) => cell.textContent).join(" "))`, "1 1.400,1 2.400,2 3.550† ± 0.212")
	b.awaitText("In each of 2 configurations, all seeds gave the same results")
	b.press("#trial-"+short.ID, kb.Enter)
	b.await(`all(".title .badge").map((e) => e.textContent)`, "done,ended at step 2 of 5")
	b.await(`all("#texts .verbatim").map((e) => e.textContent.replaceAll(" ", ""))`, "[[5,1],[0,2]],<b>=cat</b>2")
	b.await(`all(".commands .verbatim").map((e) => e.textContent)`, short.Command)

	p.run("report", "s", "-o", "report.html")
	b.open("file://" + filepath.Join(p.dir, "report.html"))
	b.awaitText("ended at step 2 of 5")
	b.awaitText(short.Command)
}
