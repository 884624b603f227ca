// Package sshmock is an SSH server that runs nothing: a function answers each command.
package sshmock

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// A Server listens on loopback.
type Server struct {
	// Address is an ssh:// URL. PrivateKey is the user's, and KnownHosts holds the server's.
	Address, PrivateKey, KnownHosts string

	listener net.Listener
	config   *ssh.ServerConfig
	answer   func(command string) (output string, exit uint32)
}

// Start admits one user, with a new key.
func Start(user string, answer func(command string) (output string, exit uint32)) (*Server, error) {
	_, hostKey, err1 := ed25519.GenerateKey(nil)
	public, private, err2 := ed25519.GenerateKey(nil)
	host, err3 := ssh.NewSignerFromKey(hostKey)
	allowed, err4 := ssh.NewPublicKey(public)
	block, err5 := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", devices.Loopback+":0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	s := &Server{
		Address: "ssh://" + address, PrivateKey: string(pem.EncodeToMemory(block)), KnownHosts: knownhosts.Line([]string{address}, host.PublicKey()),
		listener: listener, answer: answer,
		config: &ssh.ServerConfig{PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if conn.User() != user || !bytes.Equal(key.Marshal(), allowed.Marshal()) {
				return nil, errors.New("wrong login")
			}
			return &ssh.Permissions{}, nil
		}},
	}
	s.config.AddHostKey(host)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	return s, nil
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	_, sessions, requests, err := ssh.NewServerConn(conn, s.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var exec struct{ Command string }
			ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
			if _ = request.Reply(ok, nil); ok {
				output, exit := s.answer(exec.Command)
				_, _ = io.WriteString(channel, output)
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{exit}))
				_ = channel.Close()
			}
		}
	}
}

// Close stops listening.
func (s *Server) Close() { _ = s.listener.Close() }
