name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # The tests install Debian's Chromium, which on Ubuntu is a snap.
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt && .ci/install python3-venv
      - run: .ci/run

  # Each system builds the workspace with its own toolchain, and tests it on its own CPU.
  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --release -p bp-core -p bp-file -p cli-kit -p plate-pipeline -p plate-bindings -p plate-c
      - run: cargo build --release -p plate-cli -p bp-cli
      - run: target/release/plate read fixtures/car.jpg | grep 京A12345

  # Builds the downloads, and runs them under qemu, Wine, Node and Chromium.
  platforms:
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/platforms
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist
