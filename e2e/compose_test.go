package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestComposeFile(t *testing.T) {
	compose := needProgram(t, "docker-compose")
	p := newProject(t)
	file, err := os.ReadFile("../docker-compose.yml")
	check(t, err)
	p.write("docker-compose.yml", string(file))
	check(t, os.CopyFS(p.dir+"/deploy", os.DirFS("../deploy")))
	p.env = append(p.env, "POSTGRES_PASSWORD=", "S3_SECRET=")
	mustContain(t, p.startProgram(compose, "config").wait().stderr, "deploy/passwords.sh")

	p.env = append(p.env[:len(p.env)-2], "ABLATE_DASHBOARD_TOKEN=for-a-lasting-bookmark")
	p.startProgram("sh", "deploy/passwords.sh").wait()
	var config struct {
		Services map[string]struct {
			Image       string
			Command     []string
			Build       any
			Environment map[string]string
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	check(t, json.Unmarshal([]byte(p.startProgram(compose, "--profile", "gpu", "config", "--format", "json").wait().stdout), &config))
	if len(config.Services) != 9 {
		t.Errorf("services: %v", config.Services)
	}
	if got := config.Services["coordinator"].Environment; got["ABLATE_DASHBOARD_TOKEN"] != "for-a-lasting-bookmark" || got["TEMPORAL_ADDRESS"] == "" {
		t.Errorf("the coordinator's environment is %v", got)
	}
	for name, service := range config.Services {
		if service.Build != nil {
			p.run(append(service.Command, "--help")...) // fails on an unknown flag
		} else if _, tag, _ := strings.Cut(service.Image, ":"); !strings.Contains(tag, ".") {
			t.Errorf("%s has the image %s", name, service.Image)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s listens on %q", name, port.HostIP)
			}
		}
	}
}
