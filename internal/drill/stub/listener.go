package stub

import (
	"net"
	"sync"
)

// trackingListener can close the connections that it has accepted.
type trackingListener struct {
	net.Listener
	open sync.Map // from the remote address to net.Conn
}

func track(listener net.Listener) *trackingListener { return &trackingListener{Listener: listener} }

func (l *trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	tracked := &trackedConn{conn, l}
	l.open.Store(conn.RemoteAddr().String(), tracked)
	return tracked, nil
}

func (l *trackingListener) cut(remote net.Addr) {
	if conn, ok := l.open.Load(remote.String()); ok {
		_ = conn.(net.Conn).Close()
	}
}

func (l *trackingListener) cutAll() {
	for _, conn := range l.open.Range {
		_ = conn.(net.Conn).Close()
	}
}

type trackedConn struct {
	net.Conn
	listener *trackingListener
}

func (c *trackedConn) Close() error {
	c.listener.open.CompareAndDelete(c.RemoteAddr().String(), c)
	return c.Conn.Close()
}
