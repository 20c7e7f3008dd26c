package main

import (
	"errors"
	"strings"

	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// addressFlag is a flag that holds host:port.
type addressFlag struct {
	model.Address
	toBind bool // Envoy is to listen on it, so it must be an IP address
}

func (f *addressFlag) Type() string { return "host:port" }

func (f *addressFlag) String() string {
	if f.Host == "" {
		return ""
	}
	return f.Address.String()
}

func (f *addressFlag) Set(text string) (err error) {
	f.Address, err = load.ParseAddress(text)
	if err == nil && f.toBind && !f.IsIP() {
		err = errors.New("an Envoy listens on an IP address, like 127.0.0.1:9901")
	}
	return err
}

// addressesFlag is a flag that holds one host:port or more. The first that is given replaces the default.
type addressesFlag struct {
	all   []model.Address
	given bool
}

func (f *addressesFlag) Type() string { return "host:port" }

func (f *addressesFlag) String() string {
	var texts []string
	for _, address := range f.all {
		texts = append(texts, address.String())
	}
	return strings.Join(texts, ",")
}

func (f *addressesFlag) Set(list string) error {
	if !f.given {
		f.all, f.given = nil, true
	}
	for text := range strings.SplitSeq(list, ",") {
		address, err := load.ParseAddress(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		f.all = append(f.all, address)
	}
	return nil
}
