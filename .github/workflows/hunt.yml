# Spreads one hunt over a matrix, and merges the shards into what a single machine would have found.
name: Hunt

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      protocol:
        description: The design to hunt
        default: consensus
      seeds:
        description: N or A..B. Leave it empty for a million that no earlier run has had.
        default: ""

permissions:
  contents: read

env:
  PROTOCOL: ${{ inputs.protocol || 'consensus' }}
  SEEDS: ${{ inputs.seeds }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - uses: actions/upload-artifact@v6
        with:
          name: quorate
          path: target/release/quorate

  hunt:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    env:
      INDEX: ${{ matrix.shard }}
      COUNT: ${{ strategy.job-total }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: quorate
      - name: Hunt
        run: |
          chmod +x quorate
          mkdir found
          first=$(((GITHUB_RUN_NUMBER - 1) * 1000000))
          # It stops before the job is killed, so that a slow shard keeps what it has found.
          ./quorate hunt --protocol "$PROTOCOL" --seeds "${SEEDS:-$first..$((first + 1000000))}" \
            --shard "$INDEX/$COUNT" --for 110m --out found --junit "found/junit-$INDEX.xml" --json \
            >"found/part-$INDEX.json" &
          # A cancellation signals only this shell.
          trap 'kill $!; wait $! || true; exit 143' INT TERM
          # Status 1 is a finding, which the merge reports. Anything higher is a failure of this shard.
          wait $! || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: shard-${{ matrix.shard }}
          path: found

  merge:
    needs: [build, hunt]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/download-artifact@v7
      - name: Merge
        run: |
          chmod +x quorate/quorate
          quorate/quorate merge shard-*/part-*.json
