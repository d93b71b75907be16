# goreleaser release --snapshot --clean builds every archive into dist/.
version: 2
project_name: noether

builds:
  - main: ./cmd/noether
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/noether/noether/internal/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "noether_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - examples/*.csv
      - src: internal/report/assets/uplot/LICENSE
        dst: LICENSE.uplot

checksum:
  name_template: checksums.txt

# CHANGELOG.md is the record of changes.
changelog:
  disable: true
