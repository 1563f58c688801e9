# This pack overrides a private method of ComfyUI's model patcher, so a new ComfyUI can break it without warning.
name: Newest ComfyUI

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      COMFYUI_PATH: ${{ github.workspace }}/ComfyUI
    steps:
      - uses: actions/checkout@v4
        with:
          path: pack
      - uses: actions/checkout@v4
        with:
          repository: Comfy-Org/ComfyUI
          path: ComfyUI
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Make room for torch
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android
      - run: python3 tools/dev.py test && python3 tools/dev.py sweeps
        working-directory: pack
