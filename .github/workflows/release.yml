# Builds and tries the wheels, the source distribution and the crates for a tag such as v0.1.0.
# Run it by hand on that tag, with `publish`, to upload them. docs/releasing.md has the set-up.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      publish:
        description: Upload to crates.io and PyPI
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --locked --features vendored-openssl --out dist
          # OpenSSL's build needs more of Perl than the image has.
          before-script-linux: dnf install --assumeyes perl-core
      - name: Install the wheel, and read the sample chain
        shell: bash
        run: |
          python -m pip install dist/*.whl
          blkdat verify testdata
          blkdat export testdata --out "$RUNNER_TEMP/tables"
          blkdat balances testdata --out "$RUNNER_TEMP/balances.parquet"
      - uses: actions/upload-artifact@v4
        with:
          name: python-${{ matrix.os }}
          path: dist

  sources:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid blkdat | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: scripts/try-installs
      - uses: actions/upload-artifact@v4
        with:
          name: python-source
          path: target/installs/dist/*.tar.gz

  publish:
    if: inputs.publish && github.ref_type == 'tag'
    needs: [wheels, sources]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - run: cargo publish --locked --workspace
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - uses: actions/download-artifact@v5
        with:
          pattern: python-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
