# Builds a wheel and a plain program for each system when a version is tagged, and drafts a release.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-latest, flags: --zig --compatibility manylinux2014 }
          - { system: macos, runner: macos-latest, flags: "" }
          - { system: windows, runner: windows-latest, flags: "" }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: pip install maturin ziglang
      - run: maturin build --release --locked --out dist ${{ matrix.flags }}
      - name: Try the wheel
        run: |
          pip install dist/*.whl
          ranklane report findings assets/sample
      - name: Pack the program of the wheel
        run: |
          python -m zipfile -e dist/*.whl unpacked
          cp LICENSE assets/fonts/LICENSE-Inter.txt unpacked/*.data/scripts
          chmod +x unpacked/*.data/scripts/ranklane*
          tar -czf dist/ranklane-${{ matrix.system }}.tar.gz -C unpacked/*.data/scripts .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
