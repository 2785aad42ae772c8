//go:build unix

package main

import (
	"bytes"
	"io"
	"net"
	"sync"
	"time"
)

// startLink relays connections to upstream, and adds delay to each round trip.
// stop returns once the link's clients have gone.
func startLink(upstream string, delay time.Duration) (addr string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", upstream)
			if err != nil {
				_ = client.Close()
				continue
			}
			replies := make(chan packet, 1024)
			tasks.Go(func() {
				_, _ = io.Copy(server, client)
				_ = server.Close()
			})
			tasks.Go(func() {
				_, _ = io.Copy(delayed{replies, delay}, server)
				close(replies)
			})
			tasks.Go(func() {
				for p := range replies {
					time.Sleep(time.Until(p.due))
					_, _ = client.Write(p.data)
				}
				_ = client.Close()
			})
		}
	})
	return listener.Addr().String(), func() { _ = listener.Close(); tasks.Wait() }, nil
}

type packet struct {
	data []byte
	due  time.Time
}

// delayed stamps what is written to it, so that delays overlap as on a wire.
type delayed struct {
	packets chan<- packet
	delay   time.Duration
}

func (d delayed) Write(data []byte) (int, error) {
	d.packets <- packet{bytes.Clone(data), time.Now().Add(d.delay)}
	return len(data), nil
}
