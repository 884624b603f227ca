package conformance

import (
	"fmt"
	"net"
	"strings"
	"sync"
)

// deadDevice listens on one loopback port. It never answers; unless it stalls, it hangs up on each connection.
func deadDevice(divert map[string]string, stall bool) (outage, error) {
	tcp, udp, err := listenTwice()
	if err != nil {
		return outage{}, fmt.Errorf("starting the dead device: %w", err)
	}
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	var listening sync.WaitGroup
	listening.Go(func() {
		for {
			conn, err := tcp.Accept()
			if err != nil {
				return
			}
			reach()
			if stall {
				defer conn.Close()
			} else {
				_ = conn.Close()
			}
		}
	})
	listening.Go(func() {
		if _, _, err := udp.ReadFrom(make([]byte, 1<<16)); err == nil {
			reach()
		}
	})
	host, port, _ := net.SplitHostPort(tcp.Addr().String())
	params := map[string]string{}
	for name, value := range divert {
		params[name] = strings.NewReplacer("{host}", host, "{port}", port).Replace(value)
	}
	return outage{params: params, reached: reached, end: func() {
		_, _ = tcp.Close(), udp.Close()
		listening.Wait()
	}}, nil
}

func listenTwice() (tcp net.Listener, udp net.PacketConn, err error) {
	for range 20 {
		if tcp, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			break
		}
		if udp, err = net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			break
		}
		_ = tcp.Close()
	}
	return tcp, udp, err
}
