# One build cache serves the programs, the tests and the linter only if all agree on cgo. The images have no libc.
export CGO_ENABLED := 0
# The compiler, the linker and the linters are faster when they collect garbage less often.
test test-fast lint generate build compile: export GOGC ?= 400

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
MODULE := github.com/nodefence/nodefence
PROGRAMS := ./controller/cmd/... ./agents/cmd/... ./test/cmd/lab ./test/cmd/lab-keeper
TOOLS := $(CURDIR)/bin/tools
# Prints a program's path, and installs it first if need be.
install = $$(go run ./test/cmd/install $(1))

.PHONY: help modules compile build demo test test-fast test-moto test-race lint generate check-generated simulate mutate model torture test-postgres fuzz bench clean

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

build: ## Build every program into bin/
	go build -buildvcs=false -ldflags '-X $(MODULE)/internal/version.version=$(VERSION)' -o bin/ $(PROGRAMS)

demo: build ## Take the power from a node under a StatefulSet in a lab, and watch it be fenced
	@bin/lab demo

# The tests build programs that Go's test cache does not know of, hence -count=1. `make lint` runs vet.
test: modules ## Run the tests, installing what they need
	go test -count=1 -vet=off -timeout 20m $$(go list ./... | grep -vE '/test/(e2e|examples)$$')
	@# Each of these keeps two cores busy by itself.
	go test -count=1 -vet=off -timeout 20m -p 1 ./test/e2e ./test/examples

test-fast: ## Run the tests that need no API server and no other outside program
	go run ./test/cmd/fast

test-moto: ## Run the EC2 example against moto, an emulator of AWS, and fence_aws's conformance checks
	go test -tags moto -count=1 -run 'Moto|FenceAWSConforms' ./test/examples ./agents/cmd/nodefence-agents

test-race: modules ## Run the tests, and the programs that they start, under the race detector
	CGO_ENABLED=1 GOFLAGS=-race go test -count=1 -vet=off -timeout 60m -p 1 ./...

test-capi: ## Answer MachineHealthChecks of Cluster API's real controller, which takes minutes to build, and lose the management cluster
	go test -tags capi -count=1 -timeout 60m -v ./controller/internal/remediation/mhc

simulate: ## Check the promises on 100,000 simulated incidents
	go test -count=1 -timeout 0 -v ./controller/internal/simulation -run Seeds -incidents 100000

mutate: ## Break the rule behind each promise, and see a check catch it
	go run ./test/cmd/mutate

model: ## Search the watchdog's model with Spin, and see each of its rules matter
	go run ./test/cmd/model

torture: ## Fail nodes 200 times in a lab, while killing and freezing nodefence
	go run ./test/cmd/torture

test-postgres: ## Fail nodes under PostgreSQL, and see that no commit is lost
	go test -tags postgres -count=1 ./test/lab/postgres
	go run ./test/cmd/bench -only postgres

FUZZ_TIME ?= 30s
fuzz: ## Fuzz each parser for FUZZ_TIME; `make test` runs only their seeds
	@git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_TIME) "./$$(dirname $$file)" || exit 1; \
	done

bench: ## Measure failovers, and write the figures into docs/performance.md
	go run ./test/cmd/bench -docs docs
	go test -run '^$$' -bench Heartbeat ./controller/internal/view

# Fills the build cache, so that tests and linters which run side by side do not each compile the same packages.
compile: modules
	@go list -export -deps -test -tags dist,vms,moto,capi,upgrade,postgres ./... >/dev/null

# Tests build an agent in a module of its own without the network, which takes every go.mod in our graph.
modules:
	@go mod download && go mod graph >/dev/null

# A cached finding names a file of the checkout that made it, and is reported wrongly once that checkout is gone.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
lint: ## Run go vet and golangci-lint on all code, and actionlint on the workflow
	$(call install,actionlint) -shellcheck= -pyflakes=
	go vet -tags dist,vms,moto,capi,upgrade,postgres ./...
	$(call install,golangci-lint) run --build-tags dist,vms,moto,capi,upgrade,postgres ./...

generate: $(TOOLS)/controller-gen $(TOOLS)/protoc-gen-go $(TOOLS)/protoc-gen-go-grpc ## Make the generated code and manifests
	$(TOOLS)/controller-gen object crd paths=./crds/... paths=./internal/attemptapi paths=./internal/keeperapi output:crd:dir=crds/manifests
	PATH="$(TOOLS):$$PATH" $(call install,buf) generate --template sdk/proto/buf.gen.yaml sdk/proto
	go run ./agents/internal/generate
	go run ./deploy/internal/cmd/manifests

check-generated: ## Fail if `make generate` or `go mod tidy` would change a file
	.ci/unchanged-by $(MAKE) --no-print-directory generate
	go mod tidy -diff

$(TOOLS)/controller-gen:
	GOBIN=$(TOOLS) go install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0

$(TOOLS)/protoc-gen-go:
	GOBIN=$(TOOLS) go install google.golang.org/protobuf/cmd/protoc-gen-go

$(TOOLS)/protoc-gen-go-grpc:
	GOBIN=$(TOOLS) go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2

clean: ## Remove what was built
	rm -rf bin dist .lab

include deploy/release.mk
