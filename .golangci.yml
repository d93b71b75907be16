version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocritic:
      disabled-checks:
        - appendAssign
        - captLocal # matrices keep the capitals that they have in the equations
        - ifElseChain
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # The quick fixes (QF) are matters of taste, and negating a comparison changes what NaN does.
      checks: [all, -QF*, -ST1003]
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
