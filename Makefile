GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)

# Starts a recipe that needs an Envoy: ENVOY_BIN, else the one on PATH, else a pinned one that it fetches.
WITH_ENVOY = ENVOY_BIN=$${ENVOY_BIN:-$$(command -v envoy || scripts/fetch-envoy)} && export ENVOY_BIN &&

.PHONY: build demo envoy test lint bench

build:
	go build -o bin/xds ./cmd/xds

demo: build
	@$(WITH_ENVOY) bin/xds drill policies/chain --fail ledger --requests 10

envoy:
	@$(WITH_ENVOY) echo "$$ENVOY_BIN"

# One package at a time, so that compiling one does not starve the proxies of another.
test:
	$(WITH_ENVOY) go test -p 1 ./...

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run
	luacheck --quiet translate/lua

bench:
	$(WITH_ENVOY) go test -p 1 -run '^$$' -bench . ./...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv .tools/golangci-lint $@
