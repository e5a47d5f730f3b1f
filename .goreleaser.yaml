version: 2
project_name: retake

before:
  hooks:
    - scripts/manual.sh

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X retake/internal/release.version={{.Version}}"]

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - docs/*
      - src: build/*
        strip_parent: true

changelog:
  disable: true
