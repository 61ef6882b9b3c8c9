version: "2"
linters:
  default: standard
  exclusions:
    presets:
      - std-error-handling # Close, Flush and prints, whose errors have nowhere to go
    rules:
      - path: trainer/cpu/kernels/gen/|^[a-z]+\.go$ # avo's instructions read as assembly only with a dot import
        text: ST1001
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
