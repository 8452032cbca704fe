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

jobs:
  package:
    name: Package on ${{ matrix.os }}
    strategy:
      matrix:
        # The oldest Ubuntu, so that the binary runs with older C libraries.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Package, and check that the tag is the version
        run: |
          archive=$(scripts/package dist)
          [[ $archive == "dist/witness-$GITHUB_REF_NAME-"* ]]
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: package-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  publish:
    name: Sign, verify and publish
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release and the major tag
      id-token: write # keyless signing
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
      - uses: sigstore/cosign-installer@faadad0cce49287aee09b3a48701e75088a2c6ad # v4.0.0

      - name: Sign the archives
        working-directory: dist
        run: |
          git rev-parse HEAD >COMMIT
          sha256sum witness-*.tar.gz COMMIT >SHA256SUMS
          for file in witness-*.tar.gz SHA256SUMS; do
            cosign sign-blob --yes --bundle "$file.sigstore.json" "$file"
          done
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

      - name: Attach our own evidence
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          witness-binary: packaged/witness
          keyless: true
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
          for file in *.tar.gz SHA256SUMS; do
            cosign verify-blob --bundle "$file.sigstore.json" "${signer[@]}" "$file"
          done
          ../packaged/witness verify ./*-compliance-evidence.tar.gz "${signer[@]}" --check-content --replay

      - name: Publish, and move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release edit "$GITHUB_REF_NAME" --draft=false
          [[ $GITHUB_REF_NAME != *-* ]] || exit 0
          major=${GITHUB_REF_NAME%%.*}
          commit=$(git rev-parse HEAD)
          if gh api "repos/$GH_REPO/git/ref/tags/$major" --silent; then
            gh api --method PATCH "repos/$GH_REPO/git/refs/tags/$major" -f sha="$commit" -F force=true --silent
          else
            gh api "repos/$GH_REPO/git/refs" -f ref="refs/tags/$major" -f sha="$commit" --silent
          fi
