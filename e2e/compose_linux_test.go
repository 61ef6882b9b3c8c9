package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Both files' coordinator and worker, with their own commands and variables, as plain processes on two hosts.
func TestComposeServices(t *testing.T) {
	needVariable(t, "ABLATE_TEST_CLUSTER")
	t.Parallel() // it mostly waits
	files := newComposeProject(t)
	files.shell("sh deploy/passwords.sh")
	large := files.composeServices(withTemporal...)
	s := newSiteWithTemporalOn(t, large["temporal"].Environment["BIND_ON_IP"])
	s.shell("mount --bind %s /etc/hosts", s.write("hosts", "127.0.0.1 localhost\n"+hubAddress+" coordinator\n"))

	for _, services := range []map[string]composeService{files.composeServices(), large} {
		hub, volume := newProject(t), t.TempDir()
		hub.launcher = s.launcher
		check(t, os.Symlink(binary, filepath.Join(volume, "ablate")))
		hub.prependPath(volume)
		mounts := strings.NewReplacer("/join", volume, "/deploy", s.deploy, "/data", t.TempDir(), "$$", "$")
		up := func(host *project, name string) *process {
			service := services[name]
			argv := []string{"--"}
			for variable, value := range service.Environment {
				argv = append(argv, variable+"="+value)
			}
			if service.Entrypoint == nil {
				argv = append(argv, "ablate")
			}
			argv = slices.Concat(argv, service.Entrypoint, service.Command)
			for i := range argv {
				argv[i] = mounts.Replace(argv[i])
			}
			return host.startProgram("env", argv...)
		}
		if _, has := services["s3"]; has {
			up(hub, "temporal-namespace").wait()
			up(hub, "s3")
			hub.awaitBucket()
		}
		coordinator := up(hub, "coordinator")
		hub.awaitCoordinator()
		worker := up(s.newHost(hub).project, "worker")
		hub.write("tiny.yaml", tinySweep(4))
		hub.run("run", "tiny.yaml", "--slots", "0")

		for line := range strings.Lines(hub.startProgram("ss", "-Hltn").wait().stdout) {
			if address := strings.Fields(line)[3]; !strings.HasPrefix(address, "127.0.0.1:") && !strings.HasSuffix(address, ":7070") && !strings.HasSuffix(address, ":7100") {
				t.Errorf("other hosts can reach %s", address)
			}
		}
		worker.kill()
		coordinator.kill()
	}
}
