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
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('src/lookalike/encoders/catalogue.py') }}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
