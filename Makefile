GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
PYTHON_LINTERS := .tools/python-linters

# Starts a recipe that needs an Envoy: ENVOY_BIN, else the one on PATH, else a pinned one that it fetches.
WITH_ENVOY = ENVOY_BIN=$${ENVOY_BIN:-$$(command -v envoy || scripts/fetch-envoy)} && export ENVOY_BIN &&

# Suites that need a program which "make test" does not. Each is a build tag, and .ci/run installs what they need.
SUITES := browser prometheus kubernetes
export PATH := $(PATH):$(CURDIR)/.tools/prometheus/usr/bin:$(CURDIR)/.tools/kubernetes/bin

.PHONY: build dist demo envoy test test-all $(SUITES:%=test-%) lint bench bench-parts

build:
	go build -o bin/xds ./cmd/xds

dist:
	scripts/dist

demo: build
	@$(WITH_ENVOY) bin/xds drill policies/chain --fail ledger --requests 10

envoy:
	@$(WITH_ENVOY) echo "$$ENVOY_BIN"

# One package at a time, so that compiling one does not starve the proxies of another.
test:
	$(WITH_ENVOY) go test -p 1 ./...
	@echo "Not run: make test-browser (needs Chromium), test-prometheus (Prometheus and promtool), test-kubernetes (kube-apiserver and etcd)."

$(SUITES:%=test-%): test-%:
	$(WITH_ENVOY) scripts/test-tagged $*

test-all: test $(SUITES:%=test-%)

lint: $(GOLANGCI_LINT) $(PYTHON_LINTERS)
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go vet -tags "$(SUITES)" ./...
	$(GOLANGCI_LINT) run $(SUITES:%=--build-tags=%)
	luacheck --quiet translate/lua
	PYTHONPATH=$(PYTHON_LINTERS) python3 -m ruff check --no-cache --select E,F,B,I,UP --line-length 120 middleware/python
	PYTHONPATH=$(PYTHON_LINTERS) python3 -m mypy --strict --cache-dir /dev/null middleware/python

# BENCH="-meshes cyclic,layered,hub -services 1000,10000" measures how it scales.
bench: build
	$(WITH_ENVOY) go run ./internal/bench $(BENCH)

bench-parts:
	$(WITH_ENVOY) go test -p 1 -run '^$$' -bench . ./...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv .tools/golangci-lint $@

$(PYTHON_LINTERS):
	python3 -m pip install --quiet --target $@.new ruff==0.17.8 mypy==2.5.0
	mv $@.new $@
