# Everyday tasks. None needs root; .ci/run is all that a change must pass.

# The linter's version is the one that CI uses.
LINT_VERSION := $(shell sed -n 's/^lint_version=//p' .ci/run)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

FAULTS ?= 1000
KILLS ?= 200
SEEDS ?= 6000

.PHONY: help test lint faults mutants bench

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "%-9s%s\n", $$1, $$2 }' Makefile

test: ## every test; one that needs root or a missing program skips
	go test ./...
	go test -C bench ./...

lint: ## the linters, and the Go API against the release
	$(GOLANGCI_LINT) run ./...
	cd bench && $(GOLANGCI_LINT) run ./...
	.ci/apidiff

faults: ## the long run: FAULTS faults on real processes, KILLS of a replica on a folder, then SEEDS simulated stories
	go test ./internal/test/e2e -run Nemesis -v -timeout 0 -nemesis.faults $(FAULTS) -nemesis.clusters 5
	go test ./internal/embedded -run Kills -timeout 0 -kills $(KILLS)
	go test ./internal/test/sim -run 'Random|Compound' -timeout 0 -seeds $(SEEDS)

mutants: ## remove each safeguard in turn, and see a promise break
	go test ./internal/test/sim -run Mutants -v -timeout 0 -mutants

bench: ## measure beside the peers and the release; ROWS=ticks,release picks rows
	go run -C bench . -rows '$(ROWS)'
