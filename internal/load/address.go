package load

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

var (
	hostSyntax    = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?)*\.?$`)
	digitsAndDots = regexp.MustCompile(`^[0-9.]+$`)
)

const longestHost = 253

// ParseAddress reads "host:port". Its errors say how to mend the text.
func ParseAddress(s string) (model.Address, error) {
	if _, rest, found := strings.Cut(s, "://"); found {
		return model.Address{}, fmt.Errorf("write host:port with no scheme, like %q", withPort(strings.TrimSuffix(rest, "/")))
	}
	host, portText, err := net.SplitHostPort(s)
	if err != nil {
		return model.Address{}, fmt.Errorf("%q is not host:port; write it like %q", s, withPort(s))
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return model.Address{}, fmt.Errorf("the port %q is not a number from 1 to 65535", portText)
	}
	if host == "" {
		return model.Address{}, fmt.Errorf(`%q has no host; write "127.0.0.1%[1]s" for this machine, or "0.0.0.0%[1]s" to listen on every interface`, s)
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return model.Address{Host: ip.Unmap().String(), Port: uint16(port)}, nil
	}
	host = strings.ToLower(host)
	if !isHostName(host) || digitsAndDots.MatchString(host) {
		return model.Address{}, fmt.Errorf("%q is neither an IP address nor a DNS name", host)
	}
	return model.Address{Host: host, Port: uint16(port)}, nil
}

func isHostName(s string) bool { return len(s) <= longestHost && hostSyntax.MatchString(s) }

func withPort(s string) string {
	if _, _, err := net.SplitHostPort(s); err == nil {
		return s
	}
	return net.JoinHostPort(strings.Trim(s, "[]"), "8080")
}

func address(value cty.Value) (model.Address, error) {
	if value.Type() == cty.Number {
		return model.Address{}, errors.New(`a port alone is not an address; write it like "127.0.0.1:8080"`)
	}
	s, err := text(value)
	if err != nil {
		return model.Address{}, err
	}
	return ParseAddress(s)
}

func endpoint(value cty.Value, at model.Pos) (model.Address, error) {
	a, err := address(value)
	a.At = at
	return a, err
}

// readListen reads an address to bind, which Envoy takes only as an IP address.
func readListen(b *body, name string) *model.Address {
	return placed(read(b, name, func(value cty.Value) (model.Address, error) {
		a, err := address(value)
		if a.Host == "localhost" {
			a.Host = "127.0.0.1"
		}
		if err == nil && !a.IsIP() {
			err = fmt.Errorf("a proxy listens on an IP address, not on a name like %q", a.Host)
		}
		return a, err
	}))
}

func placed(setting *model.Setting[model.Address]) *model.Address {
	if setting == nil {
		return nil
	}
	setting.Value.At = setting.At
	return &setting.Value
}

func dnsName(value cty.Value) (string, error) {
	s, err := text(value)
	if s = strings.ToLower(s); err == nil && !isHostName(s) {
		err = fmt.Errorf("%q is not a DNS name; write it with no scheme, port or path", s)
	}
	return s, err
}

// hostAlias is a DNS name, which may start with "*.".
func hostAlias(value cty.Value, at model.Pos) (model.Name, error) {
	s, err := text(value)
	if s = strings.ToLower(s); err == nil && !isHostName(strings.TrimPrefix(s, "*.")) {
		err = fmt.Errorf(`%q is not a host: write a name like "api.example.com" or "*.example.com"; any port matches`, s)
	}
	return model.Name{Text: s, At: at}, err
}
