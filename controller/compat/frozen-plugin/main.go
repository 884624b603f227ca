// Command frozen-plugin is an agent that speaks version 1 of the protocol, by its field numbers and without the sdk.
// Every later host must be able to call it, so it is never edited.
package main

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"
)

const description = `{"name":"frozen","summary":"Switches nothing.","defaultAction":"on",
"params":[{"name":"outlet","help":"Which one.","type":"int","required":true,"aliases":["plug"]},{"name":"password","secret":true},
	{"name":"bank","default":"a","choices":["a","b"]}],
"actions":[{"name":"off","help":"Cuts it.","effect":"Stop","proves":true,"undo":"on","timeout":"1m30s"},{"name":"on","effect":"Restore"},
	{"name":"free","effect":"Release","provedBy":"off"}]}`

func main() {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "NODEFENCE_PLUGIN", MagicCookieValue: "agent"},
		Plugins:         plugin.PluginSet{"agent": agent{}},
		GRPCServer:      plugin.DefaultGRPCServer,
	})
}

type agent struct{ plugin.NetRPCUnsupportedPlugin }

func (agent) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, nil
}

func (agent) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "nodefence.agent.v1.Agent", Streams: []grpc.StreamDesc{
		{StreamName: "Describe", Handler: func(_ any, s grpc.ServerStream) error { return send(s, text(1, description)) }},
		{StreamName: "Call", Handler: func(_ any, s grpc.ServerStream) error { return call(s) }, ClientStreams: true, ServerStreams: true},
	}}, nil)
	return nil
}

// call repeats what it was told, and asks before a Run.
func call(s grpc.ServerStream) error {
	start, err := receive(s, 1)
	if err != nil {
		return err
	}
	node, param := start.inner(4), start.inner(7)
	said := fmt.Sprintf("%s %s on %s/%s for %s, %s=%s", start.texts[1], start.texts[3], node.texts[1], node.texts[2], start.texts[5], param.texts[1], param.texts[2])
	if start.numbers[2] == 0 {
		return send(s, text(3, number(1, 1)+number(2, 1)+text(6, said)))
	}
	if err := send(s, text(1, "switching")); err != nil {
		return err
	}
	if err := send(s, number(2, 7)); err != nil {
		return err
	}
	verdict, err := receive(s, 2)
	if err != nil {
		return err
	}
	if verdict.numbers[1] != 7 || verdict.texts[2] != "" || verdict.numbers[3] == 0 {
		return send(s, text(3, number(1, 3)+text(6, "refused: "+verdict.texts[2])))
	}
	return send(s, text(3, number(1, 1)+number(2, 2)+number(3, 1)+number(5, 1)+text(6, said)+text(7, text(1, "feed")+text(2, "a"))+number(8, 60000)))
}

func text(field protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
}

func number(field protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
}

// An Empty carries any message, as unknown fields.
func send(s grpc.ServerStream, encoded string) error {
	var m emptypb.Empty
	m.ProtoReflect().SetUnknown([]byte(encoded))
	return s.SendMsg(&m)
}

func receive(s grpc.ServerStream, kind protowire.Number) (message, error) {
	var m emptypb.Empty
	err := s.RecvMsg(&m)
	return decode(m.ProtoReflect().GetUnknown()).inner(kind), err
}

type message struct {
	texts   map[protowire.Number]string
	numbers map[protowire.Number]uint64
}

func (m message) inner(field protowire.Number) message { return decode([]byte(m.texts[field])) }

func decode(data []byte) message {
	m := message{map[protowire.Number]string{}, map[protowire.Number]uint64{}}
	for len(data) > 0 {
		field, kind, tag := protowire.ConsumeTag(data)
		switch kind {
		case protowire.BytesType:
			m.texts[field], _ = protowire.ConsumeString(data[tag:])
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(data[tag:])
		}
		data = data[tag+protowire.ConsumeFieldValue(field, kind, data[tag:]):]
	}
	return m
}
