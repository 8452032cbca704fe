name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

concurrency:
  group: release

defaults:
  run:
    shell: bash

env:
  # Our own evidence is gated at 100%, and another compiler may lay out other branches.
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  package:
    name: Package on ${{ matrix.os }}
    strategy:
      matrix:
        include:
          # An old Debian, so that the binary runs with older C libraries.
          - { os: ubuntu-24.04, container: "rust:1.96.0-bullseye" }
          - { os: ubuntu-24.04-arm, container: "rust:1.96.0-bullseye" }
          - { os: macos-15 }
          - { os: macos-15-intel }
          - { os: windows-2025 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images] the matrix names its tag
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install the pinned Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Package, and check that the tag is the version
        run: |
          archive=$(scripts/package dist)
          [[ $archive == "dist/witness-$GITHUB_REF_NAME-"* ]]
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: package-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  measure:
    name: Measure our own evidence
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: package-ubuntu-24.04
          path: packaged
      - run: tar -xzf packaged/witness-*.tar.gz --strip-components 1 -C packaged
      # The suite's builds get clang and wabt through scripts/tool, which installs them.
      - name: Install the pinned Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          witness-binary: packaged/witness
          keyless: false
      - run: scripts/package-verifier dist
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: package-verifier
          path: dist
          if-no-files-found: error

  # Only this job can sign, so it builds nothing.
  publish:
    name: Sign, verify and publish
    needs: measure
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release
      id-token: write # keyless signing
    outputs:
      leads-major: ${{ steps.publish.outputs.leads-major }}
    env:
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: package-*
          merge-multiple: true
          path: dist
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: witness-evidence
          path: measured
      - uses: sigstore/cosign-installer@faadad0cce49287aee09b3a48701e75088a2c6ad # v4.0.0
        with:
          # VERIFY.md needs 3.0.4 or later.
          cosign-release: v3.0.6

      - name: Check that nothing private is logged, and nothing published is replaced
        env:
          GH_TOKEN: ${{ github.token }}
          VISIBILITY: ${{ github.event.repository.visibility }}
        run: |
          if [ "$VISIBILITY" != public ]; then
            echo "::error::Sigstore's public log would name this repository, which is not public."
            exit 1
          fi
          published=$(gh release list --exclude-drafts --limit 1000 --json tagName --jq '.[].tagName')
          if grep --quiet --line-regexp --fixed-strings "$GITHUB_REF_NAME" <<<"$published"; then
            echo "::error::This release is already published."
            exit 1
          fi

      - name: Sign the archives
        working-directory: dist
        run: |
          git rev-parse HEAD >COMMIT
          sha256sum witness-* COMMIT >SHA256SUMS
          for file in witness-* SHA256SUMS; do
            cosign sign-blob --yes --bundle "$file.sigstore.json" "$file"
          done
          # The same as a statement, which is all that gh verifies.
          echo '{}' >"$RUNNER_TEMP/predicate.json"
          cosign attest-blob --yes --bundle SHA256SUMS.intoto.sigstore.json --predicate "$RUNNER_TEMP/predicate.json" \
            --type https://pulseengine.eu/witness-release/v1 SHA256SUMS
          mkdir ../packaged
          tar -xzf witness-*-x86_64-unknown-linux-gnu.tar.gz --strip-components 1 -C ../packaged

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          prerelease=false
          [[ $GITHUB_REF_NAME != *-* ]] || prerelease=true
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 ||
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes --prerelease="$prerelease"
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber

      - name: Sign and attach our own evidence
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          witness-binary: packaged/witness
          from-evidence: measured
          upload-to-release: true

      - name: Verify what a user would download
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download "$GITHUB_REF_NAME" --dir downloaded
          cd downloaded
          sha256sum --check SHA256SUMS
          signer=(--certificate-identity "$GITHUB_SERVER_URL/$GITHUB_WORKFLOW_REF"
            --certificate-oidc-issuer https://token.actions.githubusercontent.com)
          for file in *.tar.gz *.html *.wasm SHA256SUMS; do
            cosign verify-blob --bundle "$file.sigstore.json" "${signer[@]}" "$file"
          done
          gh attestation verify SHA256SUMS --bundle SHA256SUMS.intoto.sigstore.json --repo "$GH_REPO" \
            --cert-identity "${signer[1]}" --predicate-type https://pulseengine.eu/witness-release/v1
          ../packaged/witness verify ./*-compliance-evidence.tar.gz "${signer[@]}" --check-content --replay

      - name: Publish
        id: publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # A backport takes neither "Latest" nor the major tag from a later version.
          versions=$(gh release list --exclude-drafts --exclude-pre-releases --limit 1000 --json tagName --jq '.[].tagName')
          is_newest() {
            local newest
            newest=$(printf '%s\n' "$versions" "$GITHUB_REF_NAME" | grep "^$1" | sort --version-sort | tail -n 1)
            if [[ $GITHUB_REF_NAME != *-* && $newest == "$GITHUB_REF_NAME" ]]; then echo true; else echo false; fi
          }
          gh release edit "$GITHUB_REF_NAME" --draft=false --latest="$(is_newest 'v[0-9]')"
          echo "leads-major=$(is_newest "${GITHUB_REF_NAME%%.*}\.")" >>"$GITHUB_OUTPUT"

  major-tag:
    name: Move the major tag
    needs: publish
    if: needs.publish.outputs.leads-major == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      contents: write # the tag
    steps:
      - name: Move it
        env:
          # The workflow's own token may not move a tag across a change to .github/workflows.
          GH_TOKEN: ${{ secrets.MAJOR_TAG_TOKEN || github.token }}
        run: |
          major=${GITHUB_REF_NAME%%.*}
          refs=repos/$GITHUB_REPOSITORY/git
          if gh api "$refs/ref/tags/$major" --silent; then
            request=(--method PATCH "$refs/refs/tags/$major" -F force=true)
          else
            request=("$refs/refs" -f ref="refs/tags/$major")
          fi
          gh api "${request[@]}" -f sha="$GITHUB_SHA" --silent || {
            echo "::error::The release is out, and $major has not moved. Set the secret MAJOR_TAG_TOKEN, and run this job again."
            exit 1
          }
