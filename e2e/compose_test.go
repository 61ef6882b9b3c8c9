package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

type composeService struct {
	Image               string
	Entrypoint, Command []string
	Build               any
	Environment         map[string]string
	NetworkMode         string `json:"network_mode"`
	Ports               []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
}

var withTemporal = []string{"-f", "docker-compose.yml", "-f", "deploy/compose.temporal.yml"}

func newComposeProject(t *testing.T) *project {
	needProgram(t, "docker-compose")
	p := newProject(t)
	file, err := os.ReadFile("../docker-compose.yml")
	check(t, err)
	p.write("docker-compose.yml", string(file))
	check(t, os.CopyFS(p.dir+"/deploy", os.DirFS("../deploy")))
	return p
}

func (p *project) composeServices(files ...string) map[string]composeService {
	var config struct{ Services map[string]composeService }
	o := p.startProgram("docker-compose", append(files, "--profile", "gpu", "config", "--format", "json")...).wait()
	check(p.t, json.Unmarshal([]byte(o.stdout), &config))
	return config.Services
}

func TestComposeFiles(t *testing.T) {
	p := newComposeProject(t)
	p.env = append(p.env, "POSTGRES_PASSWORD=", "S3_SECRET=")
	small := p.composeServices()
	mustContain(t, p.startProgram("docker-compose", append(withTemporal, "config")...).wait().stderr, "deploy/passwords.sh")

	p.env = append(p.env[:len(p.env)-2], "ABLATE_DASHBOARD_TOKEN=for-a-lasting-bookmark")
	p.startProgram("sh", "deploy/passwords.sh").wait()
	large := p.composeServices(withTemporal...)
	if len(small) != 3 || len(large) != 9 {
		t.Errorf("services: %v and %v", small, large)
	}
	if got := large["coordinator"].Environment; got["ABLATE_DASHBOARD_TOKEN"] != "for-a-lasting-bookmark" || got["TEMPORAL_ADDRESS"] == "" || large["temporal"].Environment["BIND_ON_IP"] != "127.0.0.1" {
		t.Errorf("the coordinator's environment is %v, and Temporal's %v", got, large["temporal"].Environment)
	}
	for _, services := range []map[string]composeService{small, large} {
		for name, service := range services {
			if service.Build != nil {
				p.run(append(service.Command, "--help")...) // fails on an unknown flag
			} else if _, tag, _ := strings.Cut(service.Image, ":"); !strings.Contains(tag, ".") {
				t.Errorf("%s has the image %s", name, service.Image)
			}
			if strings.HasSuffix(name, "worker") && (service.NetworkMode != "" || len(service.Environment) != 1) {
				t.Errorf("%s has more than its code: %+v", name, service)
			}
			for _, port := range service.Ports {
				if port.HostIP != "127.0.0.1" || port.Target != 7070 && port.Target != 7100 || service.NetworkMode != "" {
					t.Errorf("%s publishes %+v", name, port)
				}
			}
		}
	}
}
