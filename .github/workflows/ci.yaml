name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo clippy --locked --test e2e --test controller --test cluster-benchmark -- -D warnings
      - run: cargo clippy --locked --no-default-features -- -D warnings
      - run: cargo test --locked
      - run: tests/install.sh
  end-to-end:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Get ARC's CRDs
        run: |
          for version in 0.8.3 0.9.3 0.13.1 0.14.2; do
            mkdir -p "$RUNNER_TEMP/crds/$version"
            curl --fail --location --silent "https://github.com/actions/actions-runner-controller/archive/gha-runner-scale-set-$version.tar.gz" |
              tar -xz -C "$RUNNER_TEMP/crds/$version" --strip-components 4 --wildcards '*/charts/gha-runner-scale-set-controller/crds/*'
          done
      # These need cases that are not public: see docs/testing.md.
      - run: ARC_CRDS="$RUNNER_TEMP/crds" tests/e2e.sh --skip 'charts::' --skip 'migration::' --skip each_reported
  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --file Containerfile --tag runner-fleet .
      - run: docker run --rm -i --network none --user nobody runner-fleet render - <examples/minimal/fleet.yaml | diff - tests/cases/minimal/expected.yaml
