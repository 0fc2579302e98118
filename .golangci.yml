version: "2"

run:
  build-tags: [browser, durability]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: market, models <- calib <- server <- cmd.
    depguard:
      rules:
        market:
          files: ["${base-path}/market/**", "!$test"]
          deny:
            - {pkg: github.com/eventvol/eventvol/models, desc: market data knows no model}
        models:
          files: ["${base-path}/models/**", "!$test"]
          deny:
            - {pkg: github.com/eventvol/eventvol/market, desc: models know no dates}
            - {pkg: time, desc: models know no dates}
            - {pkg: os, desc: models do no I/O}
        foundations:
          files: ["${base-path}/market/**", "${base-path}/models/**", "!$test"]
          deny:
            - {pkg: github.com/eventvol/eventvol/calib, desc: calib sits above market and models}
        domain:
          files: ["${base-path}/market/**", "${base-path}/models/**", "${base-path}/calib/**", "!$test"]
          deny:
            - {pkg: github.com/eventvol/eventvol/server, desc: the server sits above the domain}
            - {pkg: github.com/eventvol/eventvol/client, desc: the client sits above the domain}
            - {pkg: github.com/eventvol/eventvol/proto, desc: protobuf stops at the server's edge}
        client:
          files: ["${base-path}/client/**", "${base-path}/proto/**", "!$test"]
          deny:
            - {pkg: github.com/eventvol/eventvol/models, desc: the client stays light}
            - {pkg: github.com/eventvol/eventvol/calib, desc: the client stays light}
            - {pkg: github.com/eventvol/eventvol/server, desc: the client stays light}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/eventvol/eventvol]
