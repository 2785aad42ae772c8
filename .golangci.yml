version: "2"
run:
  build-tags: [kubernetes]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    # Imports run one way. docs/architecture.md draws these rules.
    depguard:
      rules:
        model:
          files: ["**/scheduler/internal/model/*.go", "!$test"]
          list-mode: strict
          allow: [cmp$, encoding/json$, maps$, slices$, strconv$, strings$, time$, github.com/solocron/solocron/internal/jobname, github.com/solocron/solocron/internal/runstatus]
        policy:
          files: ["**/scheduler/internal/policy/*.go", "!$test"]
          list-mode: strict
          allow:
            - cmp$
            - encoding/binary$
            - errors$
            - fmt$
            - maps$
            - regexp$
            - slices$
            - strings$
            - time$
            - github.com/cespare/xxhash/v2
            - github.com/solocron/solocron/internal/duration
            - github.com/solocron/solocron/internal/param
            - github.com/solocron/solocron/internal/runstatus
            - github.com/solocron/solocron/internal/schedule
            - github.com/solocron/solocron/scheduler/internal/model
        store:
          files: ["**/scheduler/internal/store/*.go", "**/scheduler/internal/clock/*.go"]
          list-mode: lax
          deny: [{pkg: github.com/solocron/solocron/scheduler, desc: the store knows only the model and the clock}]
          allow: [github.com/solocron/solocron/scheduler/internal/model, github.com/solocron/solocron/scheduler/internal/clock, github.com/solocron/solocron/scheduler/internal/paging]
        jobset:
          files: ["**/scheduler/internal/jobset/*.go", "**/scheduler/internal/events/*.go"]
          list-mode: lax
          deny: [{pkg: github.com/solocron/solocron/scheduler, desc: jobs and events know only the model and policy}]
          allow: [github.com/solocron/solocron/scheduler/internal/model, github.com/solocron/solocron/scheduler/internal/policy]
        parts:
          files:
            - "**/scheduler/internal/admin/*.go"
            - "**/scheduler/internal/alerting/*.go"
            - "**/scheduler/internal/backup/*.go"
            - "**/scheduler/internal/maintenance/*.go"
            - "**/scheduler/internal/runner/*.go"
          list-mode: lax
          deny:
            - {pkg: github.com/solocron/solocron/scheduler/internal/admin, desc: &apart these parts meet only in the engine and in package scheduler}
            - {pkg: github.com/solocron/solocron/scheduler/internal/alerting, desc: *apart}
            - {pkg: github.com/solocron/solocron/scheduler/internal/engine, desc: *apart}
            - {pkg: github.com/solocron/solocron/scheduler/internal/maintenance, desc: *apart}
            - {pkg: github.com/solocron/solocron/scheduler/internal/runner, desc: *apart}
        engine:
          files: ["**/scheduler/internal/engine/*.go"]
          list-mode: lax
          deny:
            - {pkg: github.com/solocron/solocron/scheduler/internal/admin, desc: &wiring package scheduler wires these together}
            - {pkg: github.com/solocron/solocron/scheduler/internal/maintenance, desc: *wiring}
        library:
          files: ["**/lock/*.go", "**/jobs/*.go", "**/scheduler/*.go", "**/scheduler/internal/**", "**/internal/lease/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/solocron/solocron/cmd, desc: &light what lock and scheduler import stays light}
            - {pkg: github.com/solocron/solocron/internal/cli, desc: *light}
            - {pkg: github.com/solocron/solocron/internal/embedded, desc: *light}
            - {pkg: github.com/solocron/solocron/scheduler/metrics, desc: *light}
            - {pkg: github.com/solocron/solocron/scheduler/web, desc: *light}
            - {pkg: github.com/prometheus, desc: *light}
            - {pkg: github.com/solocron/solocron/holidays, desc: *light}
            - {pkg: github.com/rickar/cal, desc: *light}
            - {pkg: gopkg.in/yaml.v3, desc: *light}
        lock:
          files: ["**/lock/*.go", "**/internal/lease/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/solocron/solocron/jobs, desc: &alone the lock stands alone}
            - {pkg: github.com/solocron/solocron/scheduler, desc: *alone}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$', msg: policy reads no clock}
  exclusions:
    presets:
      - std-error-handling
    rules:
      - {linters: [forbidigo], path-except: 'scheduler/internal/(model|policy)/'}
formatters:
  enable:
    - gci
    - gofmt
  settings:
    gci:
      sections: [standard, default, prefix(github.com/solocron/solocron)]
