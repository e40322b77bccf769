name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup default 1.95.0
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/harness-host-ci
            ~/.cargo/registry
          key: ci-${{ runner.os }}-${{ hashFiles('**/Cargo.lock') }}
      - run: .ci/run
