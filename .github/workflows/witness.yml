name: witness

# Pushes leave the baselines that pull requests are compared with.
on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: witness-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

env:
  # The gates demand 100%, and another compiler may lay out other branches.
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  measure:
    name: Measure our own verdict suite
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # The suite's builds get clang and wabt through scripts/tool, which installs them.
      - name: Install the pinned Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          fail-on-regression: true
