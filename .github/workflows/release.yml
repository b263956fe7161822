name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        # A binary needs the glibc that it was built with, or a later one.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Get DuckDB's source, for its libraries' licences
        run: |
          library=$(go mod download -json go.duckdb.org/libduckdb/linux-amd64 | jq -r .Dir)
          git clone --depth 1 --branch "$(jq -r .duckdb_version "$library/provenance.json")" https://github.com/duckdb/duckdb "$RUNNER_TEMP/duckdb"
      - run: DUCKDB_SOURCE="$RUNNER_TEMP/duckdb" GOFLAGS=-trimpath deploy/release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          cat ./*.sha256 >SHA256SUMS
          sha256sum -c SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
