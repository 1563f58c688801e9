name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Make room for torch
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android
      - run: python3 tools/dev.py scripts
      - run: python3 tools/dev.py test
      - run: python3 tools/dev.py sweeps
      - run: python3 tools/dev.py installs
