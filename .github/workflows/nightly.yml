name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        script: [test, "test:slow", "test:hosts", soak]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      CDSH_TEST_SCRIPTS: 10000
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - name: Choose a fresh seed
        run: echo "CDSH_TEST_SEED=$((RANDOM * 32768 + RANDOM))" | tee -a "$GITHUB_ENV" "$GITHUB_STEP_SUMMARY"
      - run: .github/run-complete npm run ${{ matrix.script }}
