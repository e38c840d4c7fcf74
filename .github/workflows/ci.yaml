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
      - uses: actions/checkout@v6
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo clippy --locked --test e2e --test controller --test hosts --test node --test cluster-benchmark -- -D warnings
      - run: cargo clippy --locked --no-default-features -- -D warnings
      - run: cargo test --locked
      - run: scripts/test-install.sh
  end-to-end:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
      - name: Get ARC's charts and CRDs
        run: |
          mkdir "$RUNNER_TEMP/crds"
          for version in 0.8.3 0.9.3 0.10.1 0.11.0 0.12.1 0.13.1 0.14.2; do
            mkdir -p "$RUNNER_TEMP/charts/$version"
            curl --fail --location --silent "https://github.com/actions/actions-runner-controller/archive/gha-runner-scale-set-$version.tar.gz" |
              tar -xz -C "$RUNNER_TEMP/charts/$version" --strip-components 2 --wildcards '*/charts/gha-runner-scale-set*'
            cp -r "$RUNNER_TEMP/charts/$version/gha-runner-scale-set-controller/crds" "$RUNNER_TEMP/crds/$version"
          done
      - run: ARC_CHARTS="$RUNNER_TEMP/charts" ARC_CRDS="$RUNNER_TEMP/crds" scripts/test-e2e.sh
  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: docker build --file Containerfile --tag runner-fleet .
      - run: docker run --rm -i --network none --user nobody runner-fleet render - <examples/minimal/fleet.yaml | diff - tests/cases/minimal/expected.yaml
