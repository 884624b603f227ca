package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/nodefence/nodefence/internal/wire"
)

// Serve runs the program as a nodefence plugin. Call it from main, and print nothing to standard output before it.
//
// When a person runs the program with "describe" as its last argument, Serve prints each agent's description as JSON.
func Serve(agents ...Agent) { exitOn(serve(agents, nil)) }

// ServePerNode is [Serve] with agents of their own for each node, so that one process can work on several nodes at once.
// Each call of newAgents must return the same kinds, in the same order.
func ServePerNode(newAgents func() []Agent) { exitOn(serve(newAgents(), newAgents)) }

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(agents []Agent, forNode func() []Agent) error {
	if len(agents) == 0 {
		return errors.New("sdk.Serve was given no agent")
	}
	// go-plugin sends later output through gRPC, where the last lines before a crash are lost. This takes it back.
	stdout, stderr := os.Stdout, os.Stderr
	s := &server{forNode: forNode, instances: map[string]*instance{}, connected: sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })}
	for _, a := range agents {
		spec := a.Describe()
		if err := spec.Validate(); err != nil {
			return fmt.Errorf("the description of agent %q is not valid: %w", spec.Name, err)
		}
		if slices.ContainsFunc(s.agents, func(other described) bool { return other.spec.Name == spec.Name }) {
			return fmt.Errorf("two agents are named %q", spec.Name)
		}
		s.agents = append(s.agents, described{a, spec})
	}
	if os.Getenv(wire.Handshake.MagicCookieKey) != "" {
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: wire.Handshake,
			Plugins:         wire.Plugins(s),
			GRPCServer:      plugin.DefaultGRPCServer,
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		})
		return nil
	}
	if os.Args[len(os.Args)-1] != "describe" {
		return fmt.Errorf("this is a nodefence agent: try `%[1]s describe`, or `kubectl nodefence agent run %[1]s`", os.Args[0])
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	for _, a := range s.agents {
		if err := out.Encode(a.spec); err != nil {
			return err
		}
	}
	return nil
}
