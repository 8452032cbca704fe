version: 2
updates:
  - package-ecosystem: cargo
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      # Each family must move as one.
      wasm:
        patterns: [wasm*, wasi-*, wat, wit-*, walrus, gimli]
      sigstore:
        patterns: [sigstore-*]
      others:
        patterns: ["*"]
        update-types: [minor, patch]

  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]
