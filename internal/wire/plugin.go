// Package wire is the generated plugin protocol and its go-plugin handshake.
package wire

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Version is the protocol's version. It changes only when an old side could no longer talk to a new one.
const Version = 1

// PluginName is the one go-plugin kind that is served.
const PluginName = "agent"

// Handshake tells a plugin that nodefence started it. It is a courtesy, not a secret.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "NODEFENCE_PLUGIN",
	MagicCookieValue: "agent",
}

// Plugins returns the go-plugin set for either side. The host passes a nil server.
func Plugins(server AgentServer) plugin.PluginSet {
	return plugin.PluginSet{PluginName: &grpcPlugin{server: server}}
}

type grpcPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	server AgentServer
}

func (p *grpcPlugin) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterAgentServer(s, p.server)
	return nil
}

func (*grpcPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewAgentClient(conn), nil
}
