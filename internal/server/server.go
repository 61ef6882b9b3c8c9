// Package server embeds the Temporal server. It is slow to compile, so only the command imports it.
package server

import (
	"fmt"
	"net"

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
)

// Start runs a server on loopback, with its state in memory and its log in a file.
func Start(logFile string) (address string, stop func() error, err error) {
	const name = "ablate"
	database := &config.SQL{
		PluginName: sqlite.PluginName, DatabaseName: name,
		ConnectAttributes: map[string]string{"mode": "memory", "cache": "shared"},
	}
	namespace, err := schema.NewNamespaceConfig(name, "default", false, nil)
	if err != nil {
		return "", nil, err
	}
	if err := schema.CreateNamespaces(database, namespace); err != nil {
		return "", nil, err
	}
	services := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, service := range temporal.DefaultServices {
		probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return "", nil, err
		}
		services[service] = config.Service{RPC: config.RPC{GRPCPort: probe.Addr().(*net.TCPAddr).Port, BindOnLocalHost: true}}
		hosts[primitives.ServiceName(service)] = static.SingleLocalHost(probe.Addr().String())
		if err := probe.Close(); err != nil {
			return "", nil, err
		}
	}
	address = hosts[primitives.FrontendService].Self
	server, err := temporal.NewServer(
		temporal.WithConfig(&config.Config{
			Services:     services,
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
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(dynamicconfig.StaticClient{}),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "warn", OutputFile: logFile}))),
	)
	if err != nil {
		return "", nil, fmt.Errorf("starting Temporal: %w", err)
	}
	return address, server.Stop, server.Start()
}
