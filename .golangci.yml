version: "2"
linters:
  default: standard
  enable:
    - depguard
  settings:
    depguard: # the direction of imports, as docs/architecture.md draws it; tests may use any package
      rules:
        generic:
          files: ["${config-path}/{sweeps,workflows,activities,results,internal}/**", "!**/resultstest/**", "!$test"]
          deny:
            - { pkg: ablate/trainer, desc: only cmd/ablate knows the workloads; ask a sweeps.Workload }
        generic-and-trainer:
          files: ["${config-path}/{sweeps,workflows,activities,results,internal,trainer}/**", "!${config-path}/sweeps/command/**", "!**/resultstest/**", "!$test"]
          deny:
            - { pkg: ablate/sweeps/command, desc: only cmd/ablate knows the workloads; ask a sweeps.Workload }
        sweeps:
          files: ["${config-path}/sweeps/**", "!$test"]
          deny:
            - { pkg: ablate/results, desc: &below "sweeps says what to run, and knows nothing of what runs or stores it" }
            - { pkg: ablate/activities$, desc: *below }
            - { pkg: ablate/workflows, desc: *below }
            - { pkg: ablate/internal/scheduler, desc: *below }
            - { pkg: ablate/internal/coordinator, desc: *below }
            - { pkg: ablate/internal/control, desc: *below }
            - { pkg: ablate/internal/worker, desc: *below }
            - { pkg: go.temporal.io, desc: *below }
        trainer:
          files: ["${config-path}/trainer/**", "!$test"]
          deny:
            - { pkg: go.temporal.io, desc: the trainer knows no Temporal }
        workflows: # are replayed, so they do no I/O
          files: ["${config-path}/workflows/**", "!$test"]
          list-mode: strict
          allow: [cmp, errors, fmt, maps, slices, strings, time, go.temporal.io/api, go.temporal.io/sdk/temporal, go.temporal.io/sdk/workflow, ablate/internal/protocol]
        sql:
          files: ["!${config-path}/results/store/**", "!${config-path}/bench/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: &sql all SQL is in results/store }
            - { pkg: github.com/mattn/go-sqlite3, desc: *sql }
        server: # this binds tests too: the server takes minutes to build, and again for the race detector
          files: ["!${config-path}/cmd/**", "!${config-path}/internal/server/**"]
          deny:
            - { pkg: ablate/internal/server, desc: &server only cmd/ablate links the Temporal server }
            - { pkg: go.temporal.io/server, desc: *server }
  exclusions:
    presets:
      - std-error-handling # Close, Flush and prints, whose errors have nowhere to go
    rules:
      - path: trainer/cpu/kernels/gen/|^[a-z]+\.go$ # avo's instructions read as assembly only with a dot import
        text: ST1001
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
