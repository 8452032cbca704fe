# action.yml without its last step: a runner fetches every action that another uses, even for a step that it skips.
name: witness MC/DC evidence
description: MC/DC coverage of WebAssembly, as a comment on each pull request and a signed archive on each release
branding:
  icon: check-circle
  color: green

inputs:
  config:
    description: The witness.toml to run. The default is the one at the repository's root, or else the tests of its Cargo.toml, unless `module` is given.
  module:
    description: A Wasm module to measure without a witness.toml.
  invoke:
    description: With `module`, exports to call, one per line. Each is a test.
  invoke-with-args:
    description: With `module`, calls such as `is_leap:1900`, one per line. Each is a test.
  output-dir:
    description: Where the evidence is written.
    default: witness-output
  predicate-name:
    description: A file name under which the statement is also written in `output-dir`.
  sign:
    description: With `false`, nothing is signed keylessly, no envelope or key is named in the outputs, and a release needs no signer.
    default: "true"
  secret-key:
    description: A file with the Ed25519 key that signs the envelopes. The default is a throwaway key.
  keyless:
    description: Sign the archive through Sigstore, whose public log names the repository. The default is to do so on tags, if the repository is public or the Sigstore is your own.
  signing-config:
    description: The signing config of a private Sigstore.
  trusted-root:
    description: The trusted root of a private Sigstore.
  upload-to-release:
    description: On a tag, attach the archive and its bundles to the release. A tag without a release gets a draft.
    default: "false"
  publish-release:
    description: Publish a draft release once it has all its evidence, and no test or gate failed.
    default: "false"
  replace-assets:
    description: Replace the evidence that the release already has.
    default: "false"
  release-parts:
    description: How many uses of this action attach to the release. With `publish-release`, the last publishes it. The default is the size of the matrix.
    default: ${{ strategy.job-total > 1 && strategy.job-total || '' }}
  upload-artifact:
    description: Keep the evidence as a workflow artifact, which later pull requests compare with.
    default: "true"
  comment:
    description: Comment on the pull request.
    default: "true"
  comment-key:
    description: Keeps the comments, artifacts and release assets of several uses apart.
    default: default
  matrix:
    description: The values of this job of a matrix, from which it gets a key if `comment-key` is not set.
    default: ${{ strategy.job-total != 1 && toJSON(matrix) || '' }}
  base:
    description: An archive, evidence folder, report or run to compare with, in place of the base commit's artifact.
  fail-on-regression:
    description: Fail if the result is worse than the baseline.
    default: "false"
  mutate-patch:
    description: On a pull request that has a baseline, run only the mutants of the decisions that it adds or edits.
  shard:
    description: Run only part I of N of the tests, written as I/N, and upload that part.
  from-shards:
    description: Join the downloaded shards in these folders, one per line, in place of running tests.
  timings:
    description: Test timings from an earlier run, by which shards are balanced.
  from-run:
    description: In a `workflow_run` job, the id of a pull request's run whose result is to be posted. Nothing is measured.
  from-evidence:
    description: The downloaded artifact of a job that measured, or its archive. It is checked and signed, and nothing is built.
  github-token:
    description: The token for comments, baselines and releases, and for a release of witness that is private.
    default: ${{ github.token }}
  witness-version:
    description: The release of witness to download. The default is the one that matches this action.
  witness-binary:
    description: A witness binary to use, in place of a download.

outputs:
  output-dir:
    description: The folder of the evidence.
    value: ${{ steps.witness.outputs.output-dir }}
  archive-path:
    description: The evidence archive.
    value: ${{ steps.witness.outputs.archive-path }}
  bundle-path:
    description: The Sigstore bundle that signs the archive, unless only a throwaway key signed.
    value: ${{ steps.witness.outputs.bundle-path }}
  predicate-path:
    description: The MC/DC statement of the first verdict.
    value: ${{ steps.witness.outputs.predicate-path }}
  envelope-path:
    description: The envelope that signs that statement.
    value: ${{ steps.witness.outputs.envelope-path }}
  verifying-key-path:
    description: The public key of the envelopes.
    value: ${{ steps.witness.outputs.verifying-key-path }}
  mcdc-percent:
    description: The share of conditions and arms that are proved, such as 66.6. Empty if there are none.
    value: ${{ steps.witness.outputs.mcdc-percent }}
  patch-percent:
    description: The same share among those that the pull request adds or edits. Empty if there are none.
    value: ${{ steps.witness.outputs.patch-percent }}
  cobertura-path:
    description: Lines and branches, as Cobertura XML.
    value: ${{ steps.witness.outputs.cobertura-path }}
  junit-path:
    description: The results of the tests, as JUnit XML.
    value: ${{ steps.witness.outputs.junit-path }}
  sarif-path:
    description: The gaps, as SARIF for code scanning.
    value: ${{ steps.witness.outputs.sarif-path }}
  markdown-path:
    description: The figures and the gaps, as Markdown.
    value: ${{ steps.witness.outputs.markdown-path }}
  badge-path:
    description: A badge with the MC/DC percentage, as SVG.
    value: ${{ steps.witness.outputs.badge-path }}
  figures-path:
    description: This commit's figures as one line of JSON, from which the pages draw a trend.
    value: ${{ steps.witness.outputs.figures-path }}
  artifact-name:
    description: The name of the workflow artifact.
    value: ${{ steps.witness.outputs.artifact-name }}
  artifact-path:
    description: The folder that the workflow artifact holds.
    value: ${{ steps.witness.outputs.artifact-path }}

runs:
  using: composite
  steps:
    - name: Obtain witness
      id: obtain
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        IN_TOKEN: ${{ inputs.github-token }}
        WITNESS_VERSION: ${{ inputs.witness-version }}
        WITNESS_BINARY: ${{ inputs.witness-binary }}
      # The actions in .github/actions have these steps too.
      # `exec`, here and below, leaves no shell in whose environment a build could read the tokens.
      run: exec bash "${GITHUB_ACTION_PATH%/.github/actions/witness*}/scripts/obtain"

    - name: Run witness
      id: witness
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        IN_BINARY: ${{ steps.obtain.outputs.binary }}
        IN_CONFIG: ${{ inputs.config }}
        IN_MODULE: ${{ inputs.module }}
        IN_INVOKE: ${{ inputs.invoke }}
        IN_INVOKE_WITH_ARGS: ${{ inputs.invoke-with-args }}
        IN_OUTPUT_DIR: ${{ inputs.output-dir }}
        IN_PREDICATE_NAME: ${{ inputs.predicate-name }}
        IN_SIGN: ${{ inputs.sign }}
        IN_SECRET_KEY: ${{ inputs.secret-key }}
        IN_KEYLESS: ${{ inputs.keyless }}
        IN_SIGNING_CONFIG: ${{ inputs.signing-config }}
        IN_TRUSTED_ROOT: ${{ inputs.trusted-root }}
        IN_UPLOAD_TO_RELEASE: ${{ inputs.upload-to-release }}
        IN_PUBLISH_RELEASE: ${{ inputs.publish-release }}
        IN_REPLACE_ASSETS: ${{ inputs.replace-assets }}
        IN_RELEASE_PARTS: ${{ inputs.release-parts }}
        IN_UPLOAD_ARTIFACT: ${{ inputs.upload-artifact }}
        IN_COMMENT: ${{ inputs.comment }}
        IN_COMMENT_KEY: ${{ inputs.comment-key }}
        IN_MATRIX: ${{ inputs.matrix }}
        IN_BASE: ${{ inputs.base }}
        IN_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        IN_MUTATE_PATCH: ${{ inputs.mutate-patch }}
        IN_SHARD: ${{ inputs.shard }}
        IN_FROM_SHARDS: ${{ inputs.from-shards }}
        IN_FROM_EVIDENCE: ${{ inputs.from-evidence }}
        IN_TIMINGS: ${{ inputs.timings }}
        IN_FROM_RUN: ${{ inputs.from-run }}
      run: |
        exec "$IN_BINARY" action \
          ${IN_CONFIG:+"--config=$IN_CONFIG"} \
          ${IN_MODULE:+"--module=$IN_MODULE"} \
          ${IN_INVOKE:+"--invoke=$IN_INVOKE"} \
          ${IN_INVOKE_WITH_ARGS:+"--invoke-with-args=$IN_INVOKE_WITH_ARGS"} \
          ${IN_OUTPUT_DIR:+"--output-dir=$IN_OUTPUT_DIR"} \
          ${IN_PREDICATE_NAME:+"--predicate-name=$IN_PREDICATE_NAME"} \
          ${IN_SIGN:+"--sign=$IN_SIGN"} \
          ${IN_SECRET_KEY:+"--secret-key=$IN_SECRET_KEY"} \
          ${IN_KEYLESS:+"--keyless=$IN_KEYLESS"} \
          ${IN_SIGNING_CONFIG:+"--signing-config=$IN_SIGNING_CONFIG"} \
          ${IN_TRUSTED_ROOT:+"--trusted-root=$IN_TRUSTED_ROOT"} \
          ${IN_UPLOAD_TO_RELEASE:+"--upload-to-release=$IN_UPLOAD_TO_RELEASE"} \
          ${IN_PUBLISH_RELEASE:+"--publish-release=$IN_PUBLISH_RELEASE"} \
          ${IN_REPLACE_ASSETS:+"--replace-assets=$IN_REPLACE_ASSETS"} \
          ${IN_RELEASE_PARTS:+"--release-parts=$IN_RELEASE_PARTS"} \
          ${IN_UPLOAD_ARTIFACT:+"--upload-artifact=$IN_UPLOAD_ARTIFACT"} \
          ${IN_COMMENT:+"--comment=$IN_COMMENT"} \
          ${IN_COMMENT_KEY:+"--comment-key=$IN_COMMENT_KEY"} \
          ${IN_MATRIX:+"--matrix=$IN_MATRIX"} \
          ${IN_BASE:+"--base=$IN_BASE"} \
          ${IN_FAIL_ON_REGRESSION:+"--fail-on-regression=$IN_FAIL_ON_REGRESSION"} \
          ${IN_MUTATE_PATCH:+"--mutate-patch=$IN_MUTATE_PATCH"} \
          ${IN_SHARD:+"--shard=$IN_SHARD"} \
          ${IN_FROM_SHARDS:+"--from-shards=$IN_FROM_SHARDS"} \
          ${IN_FROM_EVIDENCE:+"--from-evidence=$IN_FROM_EVIDENCE"} \
          ${IN_TIMINGS:+"--timings=$IN_TIMINGS"} \
          ${IN_FROM_RUN:+"--from-run=$IN_FROM_RUN"}
