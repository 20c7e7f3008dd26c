// Package meshgen writes large policies for tests and benchmarks, a file for each service.
package meshgen

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/load"
)

// Files is a policy: the text of each file, by name.
type Files map[string]string

// Input returns the files as if they had been read from disk.
func (f Files) Input() *load.Input {
	in := &load.Input{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		in.Policies = append(in.Policies, load.File{Name: name, Text: []byte(f[name])})
	}
	return in
}

// Write puts the files in a folder that exists.
func (f Files) Write(folder string) error {
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Name is the name of the ith service. Its file is Name(i) + ".hcl".
func Name(i int) string { return fmt.Sprintf("svc-%05d", i) }

var strides = []int{1, 7, 31, 127, 511}

// Cyclic is n services in one big cycle: service i calls i + 1, 7, 31, 127 and 511, modulo n.
func Cyclic(n int) Files {
	return generate(n, func(i int) (callees []int) {
		for _, stride := range strides {
			callees = append(callees, (i+stride)%n)
		}
		return callees
	})
}

// Layered is [Cyclic] without the calls that wrap round.
func Layered(n int) Files { return generate(n, func(i int) []int { return below(i, n) }) }

// Hub is [Layered] with a service in the middle that has n/2 callers and n/5 dependencies.
func Hub(n int) Files {
	hub := n / 2
	return generate(n, func(i int) []int {
		callees := below(i, n)
		if i < hub {
			callees = append(callees, hub)
		}
		for j := 1; i == hub && j <= n/5; j++ {
			callees = append(callees, hub+j)
		}
		return callees
	})
}

// Ladder is a row of diamonds, each of which doubles the number of paths.
func Ladder(diamonds int) Files {
	last := 3 * diamonds
	return generate(last+1, func(i int) []int {
		switch {
		case i == last:
			return nil
		case i%3 == 0:
			return []int{i + 1, i + 2}
		}
		return []int{i - i%3 + 3}
	})
}

func below(i, n int) (callees []int) {
	for _, stride := range strides {
		if i+stride < n {
			callees = append(callees, i+stride)
		}
	}
	return callees
}

// Retries are asked for in defaults, and no time is kept in reserve, so that a mesh of any depth has no findings.
const (
	defaultsText = `defaults {
  timeout = "2s"
  retry {
    attempts        = 3
    per_try_timeout = "500ms"
  }
}
`
	serviceText = `service %q {
  endpoints = ["10.%d.%d.1:8080", "10.%[2]d.%[3]d.2:8080"]
  reserve   = "0ms"

  route "read" { match = "GET /items/{id}" }
  route "write" {
    match           = "POST /items"
    idempotency_key = "Idempotency-Key"
  }
`
	dependencyText = `
  dependency %q {
    calls            = ["read", "write"]
    connect_timeout  = "250ms"
    connect_attempts = 2

    retry_budget {
      percent = 10
      burst   = 20
    }
    circuit_breaker {
      max_requests    = 256
      max_connections = 128
      open_after      = 20
    }
    outlier_detection {
      consecutive_failures = 5
      ejection_time        = "30s"
      max_ejected_percent  = 50
    }

    route "read" {
      min_attempt  = "10ms"
      idle_timeout = "30s"
    }
    route "write" {
      min_attempt  = "20ms"
      idle_timeout = "60s"
    }
  }
`
)

func generate(n int, callees func(int) []int) Files {
	files := Files{"mesh.hcl": defaultsText}
	for i := range n {
		var text strings.Builder
		fmt.Fprintf(&text, serviceText, Name(i), i/256, i%256)
		for _, j := range slices.Compact(slices.Sorted(slices.Values(callees(i)))) {
			if j != i {
				fmt.Fprintf(&text, dependencyText, Name(j))
			}
		}
		files[Name(i)+".hcl"] = text.String() + "}\n"
	}
	return files
}
