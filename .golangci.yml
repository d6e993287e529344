version: "2"
linters:
  default: standard
  enable: [errorlint, forbidigo, gocritic, misspell, revive, unconvert, unparam]
  settings:
    errcheck:
      # Closing a file that was only read cannot lose anything.
      exclude-functions:
        - (*os.File).Close
        - (*github.com/newel-ml/newel/datafile.File).Close
    forbidigo:
      forbid:
        - pattern: ^floats\.(Sum|Dot)$
          msg: its rounding depends on the slice's address, so results would not repeat; use metric.Sum or simd.Dot
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: redefines-builtin-id
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
  exclusions:
    rules:
      - path: _test\.go|^bench/
        linters: [forbidigo]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
