# Packaging and its slow tests, for the Makefile to include.

# A registry is pushed to only under a version that someone chose.
DEVELOPMENT_VERSION := v0.0.0-dev
RELEASE_VERSION = $(if $(filter command environment,$(firstword $(origin VERSION))),$(VERSION),$(DEVELOPMENT_VERSION))

REGISTRY ?=
IMAGES ?= controller executor clusterlabs
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# Where the archives will be published, for the krew manifest.
DIST_URL ?=
DIST_DIR ?= dist
# Set it to nothing to reuse the build cache of `make build`.
RELEASE_GO_FLAGS ?= -trimpath

release = go run ./deploy/internal/cmd/release -version '$(RELEASE_VERSION)' -go-flags '$(RELEASE_GO_FLAGS)' -dir '$(DIST_DIR)' \
	-images '$(IMAGES)' -image-platforms '$(IMAGE_PLATFORMS)' -registry '$(REGISTRY)' -dist-platforms '$(DIST_PLATFORMS)' -url '$(DIST_URL)'
needs_version = $(if $(and $(REGISTRY),$(filter $(DEVELOPMENT_VERSION),$(RELEASE_VERSION))),$(error pushing to $(REGISTRY) needs a VERSION, such as VERSION=v0.1.0))

.PHONY: manifests images dist release test-dist test-vms test-upgrade

manifests: ## Make deploy/manifests from the chart
	go run ./deploy/internal/cmd/manifests

images: ## Write OCI archives to dist/images, and push them if REGISTRY and VERSION are given
	$(needs_version)
	$(release) images

dist: ## Write the archives, the chart, the krew manifest and checksums to dist
	$(release) dist

release: ## Push the images and the chart to REGISTRY, and write the files to publish at DIST_URL to dist/VERSION
	$(needs_version)
	$(release) publish

test-dist: ## Release to a registry on loopback, fence a lab node with that and with `go install`, and try the ClusterLabs image
	CGO_ENABLED=0 go test -tags dist -count=1 -timeout 60m -v ./test/dist

test-vms: ## Fence QEMU guests that run real kubelets and our images
	CGO_ENABLED=0 go test -tags vms -count=1 -v ./agents/cmd/nodefence-agents -run QEMU
	CGO_ENABLED=0 go test -tags vms -count=1 -timeout 90m -v ./test/vms

test-upgrade: ## Build the last release from git, and upgrade from it with a fence in every phase
	CGO_ENABLED=0 go test -tags upgrade -count=1 -timeout 30m -v ./deploy -run '^TestUpgrade'
