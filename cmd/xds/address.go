package main

import (
	"errors"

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
