package supervisor

import (
	"io"
	"os"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAProgramNeedNotReadItsInput(t *testing.T) {
	k, err := Start()
	check(t, err)
	defer k.Close()
	p, err := k.Run(Program{Path: "/bin/sh", Args: []string{"sh", "-c", "echo said; exec /bin/sleep 600"}})
	check(t, err)
	defer p.Close()
	_, err = p.Read(make([]byte, 1))
	check(t, err)
	for range 100_000 { // more than a pipe holds
		p.Tell("ok\n")
	}
	p.Kill()
	_, err = p.Wait()
	check(t, err)
	if rest, err := io.ReadAll(p); string(rest) != "aid\n" || err != nil {
		t.Errorf("after its end, its output is %q, %v", rest, err)
	}
}

func TestOnlyAbandonedScratchFoldersAreCleared(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var supervisors [3]*Supervisor
	for i := range supervisors {
		var err error
		supervisors[i], err = Start()
		check(t, err)
		defer supervisors[i].Close()
		if i == 1 {
			check(t, supervisors[i].process.Process.Kill())
			_, _ = supervisors[i].process.Process.Wait()
		}
	}
	for i, k := range supervisors {
		if _, err := os.Stat(k.Scratch); (err != nil) != (i == 1) {
			t.Errorf("folder %d: %v", i, err)
		}
	}
}
