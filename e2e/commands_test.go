package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestAFileCanGoToStandardOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("one.yaml", `{command: [echo, 'ablate: {"loss": 1}'], parameters: {x: 1}}`)
	p.run("run", "one.yaml")
	for command, end := range map[string]string{"report": "</html>", "plot": "</svg>"} {
		if got := p.run(command, "one", "-o", "-"); !strings.HasSuffix(strings.TrimSpace(got), end) {
			t.Errorf("%s ends with %q", command, lastBytes(got, 100))
		}
		p.write("log", "before\n")
		p.startProgram("sh", "-c", `"$0" "$1" one -o /dev/fd/1 >>log`, binary, command).wait()
		if got := p.read("log"); !strings.HasPrefix(got, "before\n<") || !strings.HasSuffix(strings.TrimSpace(got), end) {
			t.Errorf("after %s, the log is %.100q", command, got)
		}
	}
}

func TestSlipsGetTheirCause(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("one.yaml", `{parameters: {image_size: 64, width: 16, epochs: 1, epoch_steps: 1, validation_size: 1}}`)
	p.run("run", "one.yaml")
	mustContain(t, p.try("export", "one", "-o", "out").stderr, "`ablate trials one`")
	piped := p.startProgram("sh", "-c", `echo | "$0" reveal "$1" /dev/stdin -o out`, binary, p.trials("one")[0].ID).wait()
	mustContain(t, piped.stderr, "/dev/stdin", "it is a pipe")
}

func TestAProgramDoesNotHideTheSweepOfItsName(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("train", "#!/bin/sh\necho 'ablate: {\"loss\": 0.25}'\n")
	p.write("train.yaml", "{command: [./train], parameters: {x: 1}}")
	p.run("run", "train.yaml")
	for _, command := range []string{"table", "run"} {
		mustContain(t, p.run(command, "train"), "0.25")
	}
	p.write("wav", "{command: [./train], parameters: {own_axis: [1, 2]}}")
	check(t, os.Chmod(p.dir+"/wav", 0o755)) // as every file is on FAT
	mustContain(t, p.run("plan", "wav"), "own_axis")
}

func TestTheVersionIsInTheChangelog(t *testing.T) {
	changelog, err := os.ReadFile("../CHANGELOG.md")
	check(t, err)
	version := strings.Fields(newProject(t).run("--version", "--home", "elsewhere"))[1]
	if newest := "# Changelog\n\n## " + version + "\n"; !strings.HasPrefix(string(changelog), newest) {
		t.Errorf("CHANGELOG.md does not start with %q", newest)
	}
}
