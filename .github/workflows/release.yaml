# CONTRIBUTING.md says what to set up first. `make test-dist` runs each step here that has an id.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

env:
  VERSION: ${{ github.ref_name }}
  REGISTRY: ${{ vars.REGISTRY }}
  DIST_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  push:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The ClusterLabs image is made from the apt sources of Debian 12.
    container:
      image: golang:1.26-bookworm
      # The tests start libvirt's daemon in namespaces of its own, which Docker otherwise refuses.
      options: --init --shm-size=2g --privileged
    permissions:
      contents: read
      packages: write
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
        persist-credentials: false
    - name: Prepare
      run: |
        : "${REGISTRY:?set the variable REGISTRY in the settings of the repository}"
        git config --global --add safe.directory "$GITHUB_WORKSPACE"
        apt-get update
    - name: Test
      run: .ci/run
    - name: Push the images and the chart
      id: push
      env:
        LOGIN: ${{ secrets.REGISTRY_LOGIN || format('{0}:{1}', github.actor, github.token) }}
      run: |
        DOCKER_CONFIG=$(mktemp -d)
        export DOCKER_CONFIG
        trap 'rm -r "$DOCKER_CONFIG"' EXIT
        printf '{"auths": {"%s": {"auth": "%s"}}}' "${REGISTRY%%/*}" "$(printf %s "$LOGIN" | base64 -w0)" >"$DOCKER_CONFIG/config.json"
        make release
    - uses: actions/upload-artifact@v4
      with:
        name: files
        path: dist/${{ github.ref_name }}
        if-no-files-found: error

  publish:
    needs: push
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/download-artifact@v5
      with:
        name: files
        path: dist/${{ github.ref_name }}
    - name: Publish the files
      id: publish
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
      run: |
        cd "dist/$VERSION"
        sha256sum --check --strict SHA256SUMS
        case $VERSION in *-*) prerelease=true ;; *) prerelease=false ;; esac
        gh release create "$VERSION" --verify-tag --generate-notes --prerelease="$prerelease" ./*
