- id: harness-host-check
  name: harness-host check
  description: Lints skills, and the other files that the policies check. Needs harness-host on PATH.
  entry: harness-host check --allow-empty --
  language: system
  types: [file]
  # One process, so that faults that span files are seen; it uses every core itself.
  require_serial: true
