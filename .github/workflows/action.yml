name: Action

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: caged
        uses: ./
        with:
          package: git+file://${{ github.workspace }}
          options: |
            --env CI
            --timeout 1m
          run: test "$CI" = true
      - env:
          REPORT: ${{ steps.caged.outputs.report }}
        run: jq -e '.exitCode == 0' "$REPORT"
