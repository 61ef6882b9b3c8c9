package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/chromedp/chromedp/kb"
)

// steppedProgram takes each step once the file of that number is in the folder $1. Its third step prints more than a page shows.
const steppedProgram = `#!/bin/sh
medium() { cp "$1/$2.png" "$ABLATE_MEDIA_DIR/$3$step.png"; printf ', "%s": "%s"' "$3" "$ABLATE_MEDIA_DIR/$3$step.png"; }
for step in 1 2 3 4; do
  while [ ! -e "$1/$step" ]; do sleep 0.1; done
  seq -f "line %g of step $step" $((step == 3 ? 5000 : 100))
  media=$(medium "$1" large sample; [ $step != 1 ] || medium "$1" small first; [ $step != 2 ] || medium "$1" small second)
  echo "ablate: {\"step\": $step, \"loss\": $step, \"media\": {${media#,}}}"
done
`

// liveTrial ends by killing the coordinator and the worker.
func liveTrial(v tour, serve, worker *process) {
	gates := *v.project
	gates.dir = v.t.TempDir()
	gates.write("large.png", picture(v.t, 1800, 1000))
	gates.write("small.png", picture(v.t, 24, 24))
	v.write("stepped", steppedProgram)
	v.write("stepped.yaml", fmt.Sprintf("command: [./stepped, %q]\nmetric: {name: loss}\nparameters: {rate: [1]}", gates.dir))
	v.start("run", "stepped.yaml")
	eventually(v.t, "the trial", func() bool { return len(v.trials("stepped")) == 1 })
	page := "sweep=stepped&trial=" + v.trials("stepped")[0].ID

	v.t.Log("Pictures arrive, and each says which step it is from")
	const captions, state = `texts(".pictures figcaption")`, `texts(".title .badge")`
	v.open(v.address + "#" + page)
	v.await(state+`+ all(".steering").length`, "running0")
	gates.write("1", "")
	v.await(captions, "first,sample")
	gates.write("2", "")
	v.await(captions, "first from step 1,sample,second")
	v.press("#step", kb.ArrowLeft)
	v.await(captions, "first,sample")
	v.press("#enlarge-sample", kb.Enter)
	v.await(`all("#full-size").map((e) => e.width + "×" + e.height)`, "1800×1000")
	v.must(v.keys(kb.Escape))
	v.await(`all("dialog").length`, "0")

	v.t.Log("The log keeps its selection and its scroll, and a tooltip is kept fresh")
	v.value(`all("#log").map((e) => (e.scrollTop = 50, getSelection().setBaseAndExtent(e.firstChild, 0, e.firstChild, 16)))`)
	v.must(v.mouse(false, v.point("#chart-loss", 0.99, 0.5)))
	v.await(`texts(".tip b")`, "step 2,2")
	gates.write("3", "")
	v.await(`texts(".tip b")`, "step 3,3")
	v.awaitRefresh()
	v.await(`all("#log")[0].scrollTop + " " + getSelection()`, "50 line 1 of step 1")
	v.value(`(getSelection().empty(), all("#log")[0].scrollTop = 1e9)`)
	v.await(`texts("#log")[0].includes("line 5000 of step 3")`, "true")

	v.t.Log("The report says what it leaves out")
	v.run("report", "stepped", "--at", "best", "-o", "stepped.html")
	v.open("file://" + filepath.Join(v.dir, "stepped.html"))
	v.await(`texts(".examples figcaption, .examples li")`, "first, step 1,sample, step 1,second was first reported after the step that the table shows.")

	v.t.Log("Steering")
	link := regexp.MustCompile(`http://\S+#steer=\w+`).FindString(serve.stderr.String())
	v.open(link + "&" + page)
	v.await(`location.hash`, "#"+page)
	v.value(`(window.confirm = () => true)`)
	steer := func(verb, want string) {
		v.t.Helper()
		v.press(".steering ."+verb+":enabled", kb.Enter)
		v.await(state, want)
	}
	steer("pause", "paused")
	v.press("#crumb", kb.Enter)
	v.await(`texts(".tally span") + " " +`+column("state")+`[0].split(" ")[0]`, "1 paused paused")
	steer("pause", "paused")
	steer("resume", "running")
	steer("cancel", "cancelled")
	steer("retry", "running")

	v.t.Log("A killed attempt")
	v.open(v.address + "#" + page)
	const outcome = `texts("td .badge").at(-1)`
	v.await(state+`+ " " +`+outcome, "running running")
	serve.kill()
	worker.kill()
	v.await(state+`+ " " +`+outcome, "queued lost")
}
