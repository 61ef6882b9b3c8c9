// Package server embeds the Temporal server. It is slow to compile, so only the command imports it.
package server

import (
	"fmt"
	"net"
	"os"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	schema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/protobuf/types/known/durationpb"
)

const name = "ablate"

// retention is how long a closed workflow takes up memory.
const retention = 20 * time.Second

// services leaves out Temporal's own worker, whose schedules, batch jobs and scanners nothing here uses.
var services = []string{
	string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService),
}

var settings = dynamicconfig.StaticClient{
	// With one process there is nothing to spread, and a task in another partition waits to be forwarded.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

	// By default new tasks are looked for 20 times a second, which would be the pace of short trials.
	dynamicconfig.TransferProcessorMaxPollRPS.Key():     10000,
	dynamicconfig.TransferProcessorMaxPollHostRPS.Key(): 10000,

	dynamicconfig.RetentionTimerJitterDuration.Key():   time.Second,
	dynamicconfig.HistoryCacheHostLevelMaxSize.Key():   2048,
	dynamicconfig.XDCCacheMaxSizeBytes.Key():           64 << 10, // only replication reads it; at its default size it grows for days
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),
	dynamicconfig.EnableParentClosePolicyWorker.Key():  false,
}

// Start runs a server with the namespace "default" until the process ends. Its state is in memory,
// since results.db can recreate all of it. It listens on loopback, at the preferred address if that
// is free, and answers only those who give token as their API key.
func Start(preferred, token, logFile string) (address string, err error) {
	ports, err := freePorts(preferred)
	if err != nil {
		return "", err
	}
	if err := start(ports, token, logFile); err != nil {
		return "", fmt.Errorf("starting Temporal (see %s): %w", logFile, err)
	}
	return ports[0].String(), nil
}

func start(ports []*net.TCPAddr, token, logFile string) error {
	database := &config.SQL{
		PluginName: sqlite.PluginName, DatabaseName: name,
		ConnectAttributes: map[string]string{"mode": "memory", "cache": "shared"},
	}
	namespace, err := schema.NewNamespaceConfig(name, "default", false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	if err := schema.CreateNamespaces(database, namespace); err != nil {
		return err
	}
	listeners := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{
		primitives.WorkerService: static.SingleLocalHost("127.0.0.1:0"), // has to be listed, even if not run
	}
	for i, service := range services {
		listeners[service] = config.Service{RPC: config.RPC{GRPCPort: ports[i].Port, BindOnLocalHost: true}}
		hosts[primitives.ServiceName(service)] = static.SingleLocalHost(ports[i].String())
	}
	address := hosts[primitives.FrontendService].Self
	internode, err := newInternodeTLS()
	if err != nil {
		return err
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(&config.Config{
			Services:     listeners,
			PublicClient: config.PublicClient{HostPort: address},
			Persistence: config.Persistence{
				DefaultStore: name, VisibilityStore: name, NumHistoryShards: 1,
				DataStores: map[string]config.DataStore{name: {SQL: database}},
			},
			ClusterMetadata: &cluster.Config{
				FailoverVersionIncrement: 10, MasterClusterName: name, CurrentClusterName: name,
				ClusterInformation: map[string]cluster.ClusterInformation{
					name: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address},
				},
			},
		}),
		temporal.ForServices(services),
		temporal.WithStaticHosts(hosts),
		temporal.WithTLSConfigFactory(internode),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return bearer(token) }),
		temporal.WithAuthorizer(authorization.NewDefaultAuthorizer()),
		temporal.WithDynamicConfigClient(settings),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithLogger(newLogger(logFile)),
	)
	if err != nil {
		return err
	}
	return server.Start()
}

// newLogger also tells the user of an entry that ends the process.
func newLogger(file string) log.Logger {
	return log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "warn", OutputFile: file}).WithOptions(zap.Hooks(func(entry zapcore.Entry) (err error) {
		if entry.Level == zapcore.FatalLevel {
			_, err = fmt.Fprintf(os.Stderr, "ablate: Temporal: %s (see %s)\n", entry.Message, file)
		}
		return err
	})))
}

// freePorts finds a loopback port for each service, the frontend's first.
func freePorts(preferred string) (ports []*net.TCPAddr, err error) {
	_, port, _ := net.SplitHostPort(preferred) // an empty port is any port
	for range services {
		probe, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			probe, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err != nil {
			return nil, err
		}
		defer func() { _ = probe.Close() }() // only at the end, so that the ports differ
		if err := reserve(probe); err != nil {
			return nil, err
		}
		ports, port = append(ports, probe.Addr().(*net.TCPAddr)), ""
	}
	return ports, nil
}

// reserve leaves a closed connection on the listener's port. For the minute that it lingers (TIME_WAIT), the system
// gives the port to nobody who asks for any free one, such as another starting server, but Temporal can ask for it by number.
func reserve(listener net.Listener) error {
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	accepted, err := listener.Accept()
	if err != nil {
		return err
	}
	return accepted.Close() // the side that closes first lingers
}
