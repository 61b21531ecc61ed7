name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    services:
      qdrant:
        image: qdrant/qdrant:v1.21.0
        env:
          QDRANT__TELEMETRY_DISABLED: "true"
        ports:
          - 127.0.0.1:6333:6333
    env:
      TEST_QDRANT_URL: http://127.0.0.1:6333
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('src/lookalike/encoders/catalogue.py') }}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # The oldest release of each dependency that pyproject.toml allows.
  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: make floors

  desktops:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: python -m pip install --editable ".[dev]"
      - run: lookalike --version
      - run: lookalike demo
      # The other tests send POSIX signals, or start clusters, which Ray offers on Linux only.
      - run: >-
          python -m pytest tests/library tests/test_formats.py tests/workers/test_indexing.py
          tests/workers/test_retraining.py
