package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// hubAddress exists only in a site's own network namespaces, which have no route out.
const hubAddress = "10.77.0.1"

// site is PostgreSQL and Temporal on one host,
// the hub, and other hosts on a bridge with it. A host is a network namespace.
type site struct {
	*project // the servers', on the hub
	hub      int
	hosts    int
	deploy   string
	pgData   string
	postgres *process
	temporal *process
}

func newSite(t *testing.T) *site { return newSiteWithTemporalOn(t, hubAddress) }

func newSiteWithTemporalOn(t *testing.T, address string) *site {
	for _, program := range []string{"postgres", "initdb", "pg_isready", "temporal", "setpriv"} {
		needProgram(t, program)
	}
	s := newNetwork(t)
	var err error
	s.deploy, err = filepath.Abs("../deploy")
	check(t, err)
	tools := t.TempDir()
	for name, module := range map[string]string{"temporal-server": "cmd/server", "temporal-sql-tool": "cmd/tools/sql"} {
		if _, err := exec.LookPath(name); err != nil {
			if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(tools, name), "go.temporal.io/server/"+module).CombinedOutput(); err != nil {
				t.Fatalf("building %s: %v\n%s", name, err, output)
			}
		}
	}
	password := rand.Text()
	s.prependPath(tools)
	s.env = append(s.env, "HOME="+s.dir,
		"SQL_PLUGIN=postgres12", "SQL_HOST=127.0.0.1", "SQL_PORT=5432", "SQL_USER=temporal", "SQL_PASSWORD="+password,
		"DB=postgres12", "POSTGRES_SEEDS=127.0.0.1", "POSTGRES_USER=temporal", "POSTGRES_PWD="+password,
		"BIND_ON_IP="+address, "DYNAMIC_CONFIG_FILE_PATH="+filepath.Join(s.deploy, "temporal.yaml"), "LOG_LEVEL=error",
		"TEMPORAL_VERSION_CHECK_DISABLED=1", "TEMPORAL_ADDRESS="+address+":7233")
	s.startPostgres(password)
	s.shell("%[1]s/temporal-schema.sh; %[1]s/temporal-schema.sh", s.deploy) // as at a second `up`
	s.startTemporal()
	return s
}

// newNetwork is a site without servers.
func newNetwork(t *testing.T) *site {
	for _, program := range []string{"ip", "unshare", "nsenter", "mount"} {
		needProgram(t, program)
	}
	if os.Geteuid() != 0 || exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		t.Skip("making network namespaces takes root")
	}
	s := &site{project: newProject(t)}
	s.hub = s.newNamespace("--mount")
	s.launcher = s.launcherOn(s.hub)
	s.shell("ip link set lo up; ip link add lan type bridge; ip link set lan address 02:00:00:00:00:01 up; ip address add %s/24 dev lan", hubAddress)
	return s
}

// newNamespace returns the id of a process that holds a new network namespace.
func (s *site) newNamespace(more ...string) int {
	outside := *s.project
	outside.launcher = nil
	holder := outside.startProgram("unshare", append(more, "--net", "sh", "-c", "echo ready; exec sleep 36000")...)
	eventually(s.t, "a namespace", func() bool { return holder.stdout.String() != "" })
	return holder.cmd.Process.Pid
}

// launcherOn runs programs on a host. All hosts see the hub's mounts.
func (s *site) launcherOn(host int) []string {
	return []string{"sh", "-c", fmt.Sprintf(`exec nsenter --net=/proc/%d/ns/net --mount=/proc/%d/ns/mnt env --chdir="$PWD" "$@"`, host, s.hub), "-"}
}

// shell runs a script where the project's commands run.
func (p *project) shell(format string, args ...any) {
	p.t.Helper()
	if o := p.startProgram("sh", "-ec", fmt.Sprintf(format, args...)).wait(); o.status != 0 {
		p.t.Fatalf("%s: status %d\n%s", format, o.status, lastBytes(o.stdout, 2000))
	}
}

func (s *site) startPostgres(password string) {
	const nobody = 65534 // PostgreSQL refuses to run as root
	dir, err := os.MkdirTemp("", "ablate-postgres")
	check(s.t, err)
	s.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(s.t, os.Chown(dir, nobody, nobody))
	check(s.t, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	s.pgData = filepath.Join(dir, "data")
	user := *s.project
	user.dir, user.launcher = dir, append(slices.Clone(s.launcher), "setpriv", "--clear-groups", "--reuid="+strconv.Itoa(nobody), "--regid="+strconv.Itoa(nobody))
	user.shell("initdb --no-sync --username temporal --pwfile password --auth scram-sha-256 %s", s.pgData)
	s.postgres = user.startProgram("postgres", "-D", s.pgData, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=")
	s.t.Cleanup(func() {
		s.postgres.signal(syscall.SIGQUIT) // which, unlike SIGKILL, takes its children and shared memory along
		s.postgres.wait()
	})
	eventually(s.t, "PostgreSQL", func() bool { return s.command("pg_isready", "--host", "127.0.0.1").Run() == nil })
}

func (s *site) startTemporal() { s.temporal = s.startProgram("temporal-server", "start") }

// user makes a project on the hub, with a Temporal namespace of its own if there is a server.
func (s *site) user(t *testing.T) *project {
	p := newProject(t)
	if p.launcher = s.launcher; s.temporal == nil {
		return p
	}
	p.env = append(p.env, "HOME="+p.dir, "TEMPORAL_ADDRESS="+hubAddress+":7233", "TEMPORAL_NAMESPACE="+strings.ToLower(rand.Text()))
	p.shell("%s/temporal-namespace.sh", s.deploy)
	return p
}

// host is another machine of a site's user, without the home.
type host struct {
	*project
	link string // its port on the hub's bridge
}

func (s *site) newHost(user *project) host {
	s.hosts++
	holder := s.newNamespace()
	p := *user
	p.dir, p.launcher = user.t.TempDir(), s.launcherOn(holder)
	p.env = append(slices.Clone(user.env), "ABLATE_HOME=", "HOME="+p.dir, "XDG_CACHE_HOME=")
	h := host{&p, fmt.Sprint("port", s.hosts)}
	s.shell("ip link add %[1]s type veth peer name eth0 netns %[2]d; ip link set %[1]s master lan up", h.link, holder)
	h.shell("ip link set lo up; ip link set eth0 up; ip address add 10.77.0.%d/24 dev eth0", 1+s.hosts)
	return h
}
