package stub

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
)

// A tcp call is one connection: a line with the call's ID, and a line in reply.

func (h *host) serveTCP(listener *trackingListener) (stop func()) {
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go h.handleTCP(conn)
		}
	}()
	return listener.cutAll
}

func (h *host) handleTCP(conn net.Conn) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	id, err := reader.ReadString('\n')
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = reader.ReadByte() // returns when either side closes
	}()
	headers := map[string]string{callHeader: strings.TrimSpace(id)}
	if reply := h.serve(ctx, func(name string) string { return headers[name] }, bare); !reply.reset {
		fmt.Fprintln(conn, tcpWord(reply))
	}
}

// bare stands for middleware where there are no headers.
func bare(ctx context.Context, _ string, work func(context.Context) answer) answer { return work(ctx) }

func tcpWord(reply answer) string {
	if reply == served {
		return "ok"
	}
	return "failed"
}

func sendTCP(ctx context.Context, m message) journal.Reply {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", m.to.String())
	if err != nil {
		return noReply(ctx)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	fmt.Fprintln(conn, m.call.ID)
	var word string
	if _, err := fmt.Fscanln(bufio.NewReader(conn), &word); err != nil {
		return noReply(ctx)
	}
	return journal.Reply{Served: word == tcpWord(served), Status: word, FromStub: true}
}
