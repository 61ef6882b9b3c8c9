package e2e

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/chromedp/chromedp/kb"
)

// tunedProgram fails at a rate over 0.3, after the best loss of all. Under adam, the rates 0.001 and 0.01 tie.
// norm has no direction, and is NaN in one trial of the grid.
const tunedProgram = `#!/bin/sh
lr=${1#--lr=} optimizer=${2#--optimizer=}
mkdir -p out; echo "lr is $lr" >"out/<b>notes.txt"
awk -v lr="$lr" -v optimizer="$optimizer" -v seed="$ABLATE_SEED" 'BEGIN {
  adam = optimizer == "adam"
  floor = lr > 0.3 ? 0 : (adam ? 1 : 2 - lr) + (lr > 0.05 ? 3 : 0) + seed / 100
  for (step = 1; step <= 20; step++) {
    norm = lr == 0.1 && !adam && seed == 2 ? "NaN" : adam * 10 + lr + seed * adam / 10
    printf "ablate: {\"step\": %d, \"loss\": %g, \"accuracy\": %g, \"norm\": %s}\n", step, floor + 20 / step, lr ^ 0.1, norm
  }
  exit lr > 0.3
}' || { printf '\033[31mRuntimeError: CUDA out of memory\033[0m\n'; exit 1; }
`

// sgd has spaces, and is too long for a cell.
var sgd = "plain sgd " + strings.Repeat("with a long name ", 6) + "indeed"

func runFinishedSweeps(v tour) {
	const common = "command: [./tuned, '${args}']\nmetric: {name: loss}\nretries: 0\n"
	v.write("tuned", tunedProgram)
	v.write("grid.yaml", common+"seeds: [1, 2]\nparameters: {lr: [0.001, 0.01, 0.1, 0.5], optimizer: [adam, "+sgd+"]}")
	v.write("tune.yaml", common+"method: random\nrun_cap: 30\nparameters: {lr: {distribution: log_uniform_values, min: 1e-5, max: 1}, optimizer: [adam, sgd]}")
	for _, sweep := range []string{"grid.yaml", "tune.yaml"} {
		mustContain(v.t, v.try("run", sweep).stderr, "CUDA out of memory")
	}
}

const (
	rowCount = `all("#results tbody tr").length`
	rowIDs   = `all("#results .trials a:first-child").map((a) => a.id.slice(6))`
	colours  = `all(".series").map((e) => e.dataset.key + e.style.color).sort()`
)

// column is an expression for the texts under a heading of the table.
func column(heading string) string {
	return fmt.Sprintf(`texts("#results tbody td:nth-child(" + (texts("#results thead tr:last-child > *").indexOf(%q) + 1) + ")")`, heading)
}

func (v tour) trial(sweep, label string) trialRow {
	rows := v.trials(sweep)
	return rows[slices.IndexFunc(rows, func(row trialRow) bool { return strings.HasPrefix(row.Label, label) })]
}

func (v tour) sortBy(heading string) {
	v.await(fmt.Sprintf(`all(".sort").some((e) => e.textContent === %q && (e.focus(), true))`, heading), "true")
	v.must(v.keys(kb.Enter))
}

// mainPages runs in both browsers.
func mainPages(v tour) {
	v.open(v.address)
	v.press("#compare-grid", " ")
	v.press("#compare-tune", " ")
	v.press("#compare:enabled", kb.Enter)
	v.await(`texts("h1") + " " + `+rowCount, "grid,tune 38")
	v.await(`all(".chart:first-child .series").map((e) => e.dataset.key.split("@")[1]).sort()`, "grid,grid,grid,grid,tune,tune,tune,tune")
	v.filter("sweep=grid")
	v.await(rowCount, "8")

	v.t.Log("Zoom refits the y axis, and is kept in the URL")
	v.open(v.address + "#sweep=grid&filter=lr%3D0.01+optimizer%3Dadam")
	const top, steps = `Math.max(...texts("#chart-loss .tick text"))`, `all("#chart-loss .line")[0].getAttribute("d").split("L").length`
	v.await(top+`+ " " +`+steps, "20 20")
	v.must(v.mouse(true, v.point("#chart-loss", 0.6, 0.5), v.point("#chart-loss", 0.99, 0.5)))
	v.await(`/zoom=1\d:20/.test(location.hash)`, "true")
	v.reload()
	v.await(top+"< 3 &&"+steps+"< 11", "true")
	v.press("#unzoom", kb.Enter)
	v.await(steps, "20")

	v.t.Log("A brush")
	v.open(v.address + "#sweep=grid&tab=parallel")
	v.must(v.mouse(true, v.point("#axis-0", 0.5, 0.55), v.point("#axis-0", 0.5, 0.97)))
	v.await(`texts(".chip, .bound") + " " +`+rowCount, "0.01,0.001,lr 0.001 to 0.01 4")
	v.press("#tab-effects", kb.Enter)
	v.await(`texts("#effects tbody th").filter(Boolean)`, "lr,optimizer")

	v.t.Log("A search")
	v.open(v.address + "#sweep=tune")
	v.press("#tab-importance", kb.Enter)
	v.await(`texts(".importances > :first-child tbody th")`, "lr,optimizer")
	v.press("#tab-front", kb.Enter)
	rows := slices.DeleteFunc(v.trials("tune"), func(row trialRow) bool { return row.State != "done" })
	var front []string
	for _, a := range rows {
		if !slices.ContainsFunc(rows, func(b trialRow) bool {
			less, more := a.Metrics["loss"].(float64)-b.Metrics["loss"].(float64), b.Metrics["accuracy"].(float64)-a.Metrics["accuracy"].(float64)
			return less >= 0 && more >= 0 && less+more > 0
		}) {
			front = append(front, a.ID)
		}
	}
	slices.Sort(front)
	v.await(`all("#front a:has(.running)").map((a) => a.getAttribute("href").split("trial=")[1]).sort()`, strings.Join(front, ","))

	v.t.Log("A trial, and its files")
	v.open(v.address + "#trial=" + v.trial("grid", "lr=0.01").ID)
	v.press("#list-files", kb.Enter)
	v.await(`texts("#files td")`, "out/<b>notes.txt,11 B")
	v.value(`fetch(all("#files a")[0].href).then(async (r) => (window.fetched = r.headers.get("Content-Type") + " " + await r.text()))`)
	v.await(`window.fetched`, "application/octet-stream lr is 0.01\n")

	v.t.Log("A report of two sweeps")
	v.run("report", "grid", "tune", "-o", "both.html")
	v.open("file://" + filepath.Join(v.dir, "both.html"))
	v.await(`[...new Set([...all("table")[0].tBodies[0].rows].map((row) => row.cells[0].textContent))].sort()`, "grid,tune")
	v.await(`all("img").length > 0 && all("img").every((e) => e.naturalWidth > 0)`, "true")
}

func nothingFalse(v tour) {
	v.t.Log("A brush keeps its values")
	v.open(v.address + "#sweep=tune&tab=parallel")
	v.must(v.mouse(true, v.point("#axis-0", 0.5, 0.3), v.point("#axis-0", 0.5, 0.7)))
	v.await(`all(".bound").length`, "2")
	bounds := v.value(`texts(".bound")`)
	var low, high float64
	_, err := fmt.Sscanf(bounds, "%g,%g", &high, &low)
	check(v.t, err)
	var within []string
	for _, row := range v.trials("tune") {
		if lr := row.Params["lr"].(float64); lr >= low && lr <= high && row.State == "done" {
			within = append(within, row.ID)
		}
	}
	slices.Sort(within)
	v.filter("done")
	v.awaitText("Only trials with state=done")
	v.await(rowIDs+`.sort() + " " + texts(".bound")`, strings.Join(within, ",")+" "+bounds)
	v.open(v.address + "#sweep=grid&tab=parallel&filter=lr%3D0.1&brush=" + url.QueryEscape(`["lr",0.001,0.01]`))
	v.awaitText("No row matches.")

	v.t.Log("Lines: only finished rows have colours, ties share one, and NaN is off its axis")
	v.open(v.address + "#sweep=grid")
	v.value(`(window.strokes = [], ((pen) => { const { reset, stroke } = pen; pen.reset = function () { strokes.length = 0; reset.call(this) };
		pen.stroke = function () { strokes.push(this.strokeStyle); stroke.call(this) } })(CanvasRenderingContext2D.prototype))`)
	v.press("#tab-parallel", kb.Enter)
	v.await(`strokes.map((colour) => colour === "#8a93a5" ? "grey" : strokes.indexOf(colour))`, "grey,grey,2,3,4,5,6,6")
	v.await(`all(".axis").filter((e) => e.textContent.includes("no value")).map((e) => e.firstChild.textContent)`, "norm")

	v.t.Log("Filters")
	v.open(v.address + "#sweep=grid")
	v.filter("lr=0.01,optimizer=adam")
	v.awaitText("Only trials with lr=0.01 and optimizer=adam.")
	v.await(rowIDs, v.trial("grid", "lr=0.01 optimizer=adam").ID)
	v.filter("lr=7")
	v.await(`texts(".empty")`, "No trial matches the filter.")

	v.t.Log("The baseline is the row that was chosen, with its other seeds")
	v.open(v.address + "#sweep=grid&seeds=apart&metric=loss&filter=" + url.QueryEscape("lr=0.001,0.1 optimizer=adam"))
	v.press("#results tbody tr:nth-child(2) .baseline", kb.Enter)
	v.await(column("Δ base")+`+ all(".baseline").map((e) => e.ariaPressed)`, "base,base,+3.000,+3.000true,true,false,false")
	v.filter("lr=0.001,0.1 optimizer=adam seed=2")
	v.await(column("Δ base"), "base,+3.000")

	v.t.Log("Effects")
	v.open(v.address + "#sweep=grid&tab=effects&metric=norm")
	v.await(`all("#effects tbody tr:last-child svg")[0].ariaLabel + " " + texts("#effects tbody tr:last-child .dropped")`, "lower 1 of 6 pairs left out")
}

func notLive(v tour) {
	const connection = `texts(".connection") + " " + all(".offline").length`
	dashboard, address := v.startDashboard("0")
	v.open(address + "#sweep=grid")
	v.await(connection, "Live 0")
	v.filter("lrr=1")
	v.await(connection, "Not updating 1")
	v.reload()
	v.await(`all("#filter")[0].value`, "lrr=1")
	v.awaitText("did you mean lr?")
	v.filter("")
	v.await(connection, "Live 0")

	dashboard.signal(syscall.SIGSTOP)
	v.await(connection, "Waiting for an answer 1")
	v.value(`(performance.now = () => 1e9, 0)`) // as if the answer took days
	dashboard.signal(syscall.SIGCONT)
	v.await(connection, "Live 0")

	dashboard.kill()
	v.await(connection, "Disconnected, retrying 1")
	parsed, err := url.Parse(address)
	check(v.t, err)
	v.startDashboard(parsed.Port())
	v.await(connection, "This link has expired 1")
}

// export gives the file that the menu would save.
func (v tour) export(format string) string {
	v.value(`(window.saved = null, HTMLAnchorElement.prototype.click = () => {}, URL.createObjectURL = (blob) => blob.text().then((text) => (saved = text)), all("#export")[0].parentNode.open = true)`)
	v.press("#export-"+format, kb.Enter)
	v.await(`saved !== null`, "true")
	return v.value(`saved`)
}

func exports(v tour) {
	same := func(rows int) {
		v.t.Helper()
		v.await(rowCount, strconv.Itoa(rows))
		records, err := csv.NewReader(strings.NewReader(v.export("csv"))).ReadAll()
		check(v.t, err)
		var ids []string
		for _, record := range records[1:] {
			ids = append(ids, record[slices.Index(records[0], "trials")][:16])
		}
		v.await(rowIDs, strings.Join(ids, ","))
	}
	v.open(v.address + "#sweep=grid&tab=parallel&metric=loss&baseline=" + v.trial("grid", "lr=0.001").ID[:8] + "&brush=" + url.QueryEscape(`["lr",0.01,0.5]`))
	for _, heading := range []string{"Δ base", "state"} {
		v.sortBy(heading)
		v.sortBy(heading)
		v.await(`texts("[aria-sort=descending]")`, heading)
		same(6)
	}
	mustContain(v.t, v.export("html"), "The 6 of 8 rows with lr 0.01 to 0.5.")
	v.press("#tab-effects", kb.Enter)
	v.await(`all("#effects").length`, "1")
	mustContain(v.t, v.export("csv"), "factor,from,to,pairs,loss diff")
	v.open(v.address + "#sweep=tune&tab=importance")
	v.await(`all(".importance").length > 0`, "true")
	mustContain(v.t, v.export("csv"), "metric,parameter,importance")

	v.t.Log("The report")
	v.run("report", "grid", "--columns", "norm", "-o", "grid.html")
	v.open("file://" + filepath.Join(v.dir, "grid.html"))
	v.await(`texts(".groups span")`, "norm")
	v.await(`texts("pre.alert").map((text) => text.includes("CUDA out of memory") && !text.includes("[31m"))`, "true,true,true,true")
	v.run("report", "grid", "--where", "lr=0.5", "-o", "grid.html")
	v.reload()
	v.awaitText("no effect can be measured")
}

func keepsThePlace(v tour) {
	v.t.Log("Colours")
	v.open(v.address + "#sweep=tune&filter=optimizer%3Dsgd")
	v.await(`all(".series").length > 0`, "true")
	v.filter("lr>0.001")
	v.awaitText("Only trials with lr>0.001")
	before := v.value(colours)
	v.reload()
	v.await(colours, before)

	v.t.Log("A row's highlight")
	v.must(v.mouse(false, v.point("#results tbody tr", 0.5, 0.5)))
	v.awaitRefresh()
	v.await(`all(".chart:first-child .series:not(.faded)").length`, "1")

	v.t.Log("The sort, and the ticks")
	v.open(v.address + "#sweep=grid")
	v.sortBy("accuracy ↑")
	v.await(`all("[aria-sort=descending]").length`, "1")
	before = v.value(rowIDs)
	v.press(".baseline", kb.Enter)
	v.await(`all(".groups").length + " " +`+rowIDs, "1 "+before)
	v.press(".pick input", " ")
	v.await(`all(".chart:first-child .series").length`, "7")
	before = v.value(colours)
	v.filter("seed=2")
	v.awaitText("Only trials with seed=2")
	v.await(colours, before)

	v.t.Log("The menu of metrics")
	const agree = `texts(".menu label:has(:checked)") + " " + all(".chart").map((e) => e.dataset.metric).sort()`
	v.await(agree, "accuracy,loss,norm accuracy,loss,norm")
	v.press("#metrics", kb.Enter)
	v.press("#metric-accuracy", " ")
	v.await(agree, "loss,norm loss,norm")

	v.t.Log("Back, and the breadcrumb")
	v.open(v.address + "#sweep=tune&tab=parallel&sort=lr")
	for _, back := range []string{`history.back()`, `all("#crumb")[0].click()`} {
		v.press("#results tbody tr:last-child .trials a", "")
		place := v.value(`scrollY > 0 && location.hash + scrollY`)
		v.must(v.keys(kb.Enter))
		v.await(`all("#files").length + " " + scrollY`, "1 0")
		v.value(back)
		v.await(`location.hash + scrollY`, place)
	}
}

func readable(v tour) {
	v.open(v.address + "#sweep=grid")
	v.await(`texts("#failures li")[0].slice(0, 57)`, "4 failed: exit status 1: RuntimeError: CUDA out of memory")
	v.await(`all("#results td[title]").filter((e) => e.textContent.includes("…"))[0].title`, sgd)
	v.press(".tally .failed a", kb.Enter)
	v.await(column("state"), "failed,failed")
	for filter, rows := range map[string]string{`optimizer~"plain sgd" lr >= 0.1`: "2", `'lr < 0.1'  optimizer = adam, sgd "adam"`: "2", `lr = 0.001, 0.01, 0.1`: "6"} {
		v.filter("")
		v.await(rowCount, "8")
		v.filter(filter)
		v.await(rowCount, rows)
	}
	v.open(v.address + "#sweep=grid&tab=parallel")
	v.await(`texts(".axis title")`, sgd)

	v.t.Log("At 400 px")
	v.must(v.resize(400))
	const stays = `all(".scroll:has(table)").slice(0, 1).map((e) => (e.scrollLeft = 200, [e.scrollLeft, e.querySelector("tbody td").getBoundingClientRect().left < 20 && e.querySelector("tbody td").getBoundingClientRect().left > 0]))`
	const fits = `all("h1").length > 0 && document.documentElement.scrollWidth <= innerWidth`
	for _, view := range []string{"", "sweep=tune&tab=importance", "sweep=tune&tab=front", "sweep=grid&tab=effects", "trial=" + v.trial("grid", "lr=0.5").ID, "sweep=grid"} {
		v.open(v.address + "#" + view)
		v.await(fits, "true")
	}
	v.await(stays, "200,true")
	v.run("report", "grid", "-o", "grid.html")
	v.open("file://" + filepath.Join(v.dir, "grid.html"))
	v.await(stays+"+ ' ' + ("+fits+")", "200,true true")
	v.await(`[...new Set(all(".figure img").filter((e) => e.checkVisibility()).map((e) => e.width >= e.naturalWidth))]`, "true") // type keeps its size on paper
}
