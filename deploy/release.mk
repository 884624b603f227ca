# Packaging, for the Makefile to include.

.PHONY: manifests
manifests: ## Make deploy/manifests from the chart
	go generate ./deploy
