version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    errcheck:
      # Closing a file that was only read cannot lose anything.
      exclude-functions:
        - (*os.File).Close
        - (*github.com/newel-ml/newel/datafile.File).Close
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
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
