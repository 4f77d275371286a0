GOLANGCI_LINT ?= golangci-lint
PACKAGES ?= ./...
BENCH ?= .
SIDES ?= .
ROWS ?= 0
FUZZTIME ?= 10s
# Each runs a command in both modules.
each = $(1) $(PACKAGES)$(if $(filter ./...,$(PACKAGES)), && cd distributed && $(1) ./...)

.PHONY: help adoption test test-servers cluster faults bench-workers peers contract race crash screenshot lint vet tidy bench bench-paths microbench fuzz

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

test: ## Run the tests; needs only Go
	$(call each,go test)
	@[ -n "$$SFMOVE_POSTGRES" ] || echo 'SKIPPED: the tests on PostgreSQL; make test-servers runs them'
	@[ -n "$$SFMOVE_MARIADB" ] || echo 'SKIPPED: the tests on MariaDB; make test-servers runs them'
	@[ -n "$$SFMOVE_TEMPORAL" ] || echo 'SKIPPED: the tests on a Temporal server; make test-servers runs them'
	@command -v chromium >/dev/null || echo 'SKIPPED: the tests in a browser; they need chromium on PATH'

test-servers: ## Run the tests with throwaway PostgreSQL, MariaDB and Temporal servers, installing them if missing
	scripts/databases install
	scripts/databases run $(MAKE) test

cluster faults bench-workers: export SERVERS = postgres temporal

cluster: ## Start PostgreSQL, Temporal and three workers on loopback, and copy between two fake orgs
	scripts/databases install
	scripts/databases run scripts/cluster

faults: ## Copy a million rows by three workers while they are killed and frozen and the servers restart
	scripts/databases install
	scripts/databases run go test -C distributed -count 1 -timeout 60m -v -run WhateverDies . -rows 1000000

bench-workers: ## Measure three workers against one, with a mapping that waits on a service
	scripts/databases install
	scripts/databases run go test -C distributed -timeout 0 -run '^$$' -bench SlowService -benchtime 1x .

peers: ## Prove the fake org with jsforce, the Salesforce CLI and SFDMU; needs Node.js 26 or micromamba
	internal/peers/install.sh .cache/peers
	SFMOVE_PEERS='$(CURDIR)/.cache/peers' go test -count 1 -v -exec ./isolate.sh ./internal/peers

contract: ## Check the facts about Salesforce, on the org in CONTRACT_ORG or else the fake
	go test -count 1 -timeout 0 -v ./internal/contract

adoption: ## Depend on the last commit from other modules, and build it for Windows and macOS
	scripts/adoption

race: ## Run the tests under the race detector, on smaller inputs; needs a C compiler
	$(call each,go test -race -short -timeout 60m)

crash: ## Run every kill and fault schedule of the crash harness; takes minutes
	go test -count 1 -timeout 60m -v ./internal/crash -full

screenshot: ## Make the README's picture of a report, from fake orgs; needs chromium
	mkdir -p .cache/pictures
	go test -count 1 -run TestPictures ./report -pictures '$(CURDIR)/.cache/pictures'
	install -m 644 .cache/pictures/report.png docs/report.png

lint: ## Run the linters; needs golangci-lint v2
	$(call each,$(GOLANGCI_LINT) run --allow-parallel-runners)

vet: ## Run go vet
	$(call each,go vet)

tidy: ## Format the code and tidy go.mod
	gofmt -w .
	go mod tidy
	go mod tidy -C distributed

bench: ## Measure us and the peers on the works that match BENCH; see internal/bench for SIDES, ROWS and ENGINES
	@[ '$(SIDES)' = sfmove ] || internal/peers/install.sh .cache/peers
	cd internal/bench && SFMOVE_PEERS='$(CURDIR)/.cache/peers' go test -timeout 0 -v -exec ../peers/isolate.sh -run '^TestBench$$' \
		-works '$(BENCH)' -sides '$(SIDES)' -rows $(ROWS) -engines '$(ENGINES)'
	@if echo postgres/instant/1M | grep -Eq '$(BENCH)'; then export SERVERS=postgres; scripts/databases install && cd internal/bench && \
		../../scripts/databases run go test -timeout 0 -v -run '^TestBench$$' -server -works '$(BENCH)' -sides '$(SIDES)' -rows $(ROWS); fi

bench-paths: ## Measure the other sources, steps and shapes that match BENCH; see internal/bench for ROWS and PROFILES
	cd internal/bench && go test -timeout 0 -run '^TestPaths$$' -paths '$(BENCH)' -rows $(ROWS) -profiles '$(PROFILES)'

microbench: ## Run the Go benchmarks that match BENCH, one package at a time
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem $(PACKAGES)

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; packages=$$(go list $(PACKAGES)); for package in $$packages; do \
		listed=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$listed" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$package; \
		done; \
	done
