package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/model"
)

const fewestServices = 100

// mesh is a generated policy on disk, and the edits that are made to it. Each edit's turn must be new.
type mesh struct {
	folder   string
	files    meshgen.Files
	services int
	// The service that is edited, and the one that uses discovery.
	edited, discovered string
}

var (
	endpointsLine = regexp.MustCompile(`endpoints = .*`)
	idleTimeout   = regexp.MustCompile(`idle_timeout = "\d\ds"`)
	firstPort     = regexp.MustCompile(`\.1:80\d\d`)
)

const hostsFile = "hosts.endpoints"

func writeMesh(folder string, files meshgen.Files) (*mesh, error) {
	n := len(files) - 1 // one holds the defaults
	m := &mesh{folder: folder, files: files, services: n, edited: meshgen.Name(n * 3 / 4), discovered: meshgen.Name(n*3/4 + 1)}
	name := m.discovered + ".hcl"
	files[name] = endpointsLine.ReplaceAllString(files[name], `discovery "file" { path = "`+hostsFile+`" }`)
	return m, errors.Join(files.Write(folder), os.WriteFile(filepath.Join(folder, hostsFile), hostsText(0), 0o644))
}

func discoveredHosts(turn int) []model.Address {
	return []model.Address{{Host: "192.0.2.1", Port: 8000 + uint16(turn)}, {Host: "192.0.2.2", Port: 8080}}
}

func hostsText(turn int) (text []byte) {
	for _, host := range discoveredHosts(turn) {
		text = fmt.Appendln(text, host)
	}
	return text
}

// edit is a change, and the proxies that must hear of it.
type edit struct {
	make     func(turn int) error
	concerns func(*proxy) bool
}

func (m *mesh) oneRoute() edit {
	return edit{
		func(turn int) error { return m.retime(m.edited, turn) },
		func(p *proxy) bool { return p.service == m.edited },
	}
}

func (m *mesh) everyFile() edit {
	return edit{
		func(turn int) (err error) {
			for i := 0; i < m.services && err == nil; i++ {
				err = m.retime(meshgen.Name(i), turn)
			}
			return err
		},
		func(p *proxy) bool { return len(p.callees()) > 0 },
	}
}

func (m *mesh) oneListedEndpoint() edit {
	return edit{
		func(turn int) error { return m.replaceFirst(m.edited, firstPort, fmt.Sprintf(".1:80%02d", turn)) },
		func(p *proxy) bool { return slices.Contains(p.callees(), m.edited) },
	}
}

func (m *mesh) oneDiscoveredEndpoint() edit {
	return edit{
		func(turn int) error { return m.overwrite(hostsFile, hostsText(turn)) },
		func(p *proxy) bool { return slices.Contains(p.callees(), m.discovered) },
	}
}

// retime changes one route of one dependency, and moves no ownership.
func (m *mesh) retime(service string, turn int) error {
	return m.replaceFirst(service, idleTimeout, fmt.Sprintf(`idle_timeout = "%ds"`, 30+turn))
}

func (m *mesh) replaceFirst(service string, old *regexp.Regexp, replacement string) error {
	name := service + ".hcl"
	if found := old.FindString(m.files[name]); found != "" {
		m.files[name] = strings.Replace(m.files[name], found, replacement, 1)
	}
	return m.overwrite(name, []byte(m.files[name]))
}

// overwrite takes text of the old length. Truncating or renaming would have the file system wait for the disk.
func (m *mesh) overwrite(name string, text []byte) error {
	file, err := os.OpenFile(filepath.Join(m.folder, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
