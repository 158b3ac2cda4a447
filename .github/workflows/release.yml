# Builds every package, and for a tag such as v0.2.0 attaches them to a draft release. Publishing that is left to a person.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # One compilation gives the wheel, the archive that action.yml downloads, and the Debian package.
  binaries:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --strip --out wheels
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Take the binary out of the wheel
        run: |
          mkdir dist
          cp wheels/*.whl dist
          unzip -j dist/*.whl '*/scripts/assay'
          tar -czf "dist/assay-$RUNNER_OS-$RUNNER_ARCH.tar.gz" assay LICENSE-APACHE LICENSE-MIT
      - if: runner.os == 'Linux'
        run: packaging/build-deb assay dist
      - name: Hold the tag to the version
        if: github.ref_type == 'tag'
        run: test "$(./assay --version)" = "assay ${GITHUB_REF_NAME#v}"
      - name: Check a server with it, through the action
        uses: ./
        with:
          binary: ./assay
          command: ./assay demo --stdio
      - uses: actions/upload-artifact@v4
        with:
          name: binaries-${{ matrix.os }}
          path: dist

  images:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag assay .
      - run: docker build --tag assay:tools --target tools .
      - name: Try both
        run: |
          docker run --rm assay check -- assay demo --stdio
          docker run --rm --entrypoint sh assay:tools -c 'npx --version && uvx --version && bwrap --version'
      - run: docker save assay:latest assay:tools | gzip >"assay-images-$RUNNER_ARCH.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: images-${{ matrix.os }}
          path: assay-images-*.tar.gz

  draft:
    if: github.ref_type == 'tag'
    needs: [binaries, images]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * >"$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- * "$RUNNER_TEMP/SHA256SUMS"
