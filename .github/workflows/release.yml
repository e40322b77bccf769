name: Release

# A tag makes a draft release. A run by hand only builds and checks the packages.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      HARNESS_HOST_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Hold the tag against the version
        if: github.ref_type == 'tag'
        run: |
          version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::the tag must be v$version, as in Cargo.toml"
            exit 1
          fi
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup default 1.95.0
      - name: Make the packages, and block a call with each
        run: cargo xtask install-check npm wheel archive
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Gather the packages under one list of checksums
        # Every runner makes the crate and the npm launcher; those of the last folder stay.
        run: |
          mkdir dist
          for folder in built/*/; do
            (cd "$folder" && sha256sum --check SHA256SUMS)
            cp "$folder"harness* dist/
          done
          cd dist
          sha256sum harness* | tee SHA256SUMS
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
