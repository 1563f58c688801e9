name: Publish to the Comfy Registry

on:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml
  publish:
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check that the publisher and the repository are filled in
        run: |
          if ! { grep -q '^PublisherId = ' pyproject.toml && grep -q '^Repository = ' pyproject.toml; }; then
            echo "Fill in PublisherId and Repository in pyproject.toml: see docs/contributing.md."
            exit 1
          fi
      - uses: Comfy-Org/publish-node-action@v1
        with:
          personal_access_token: ${{ secrets.REGISTRY_ACCESS_TOKEN }}
