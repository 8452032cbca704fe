name: witness comment

# A fork's run may not comment. This one may, and runs only the default branch's code.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [witness]
    types: [completed]

permissions: {}

concurrency:
  group: witness-comment-${{ github.event.workflow_run.id }}

env:
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  comment:
    name: Post a fork's result
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      actions: read # the fork's artifact and the baseline
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install the pinned Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          from-run: ${{ github.event.workflow_run.id }}
