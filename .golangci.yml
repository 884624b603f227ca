version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - misspell
  - nolintlint
  - unconvert
  - usestdlibvars
  - wastedassign
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
