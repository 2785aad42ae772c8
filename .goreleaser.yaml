version: 2
project_name: solocron

builds:
  - main: ./cmd/solocron
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/solocron/solocron/cmd.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - docs/*
      - deploy/systemd/*
      - deploy/sentinel/*

checksum:
  name_template: checksums.txt
