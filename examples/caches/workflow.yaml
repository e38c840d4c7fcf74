on: push
jobs:
  build:
    runs-on: cached
    steps:
      - uses: actions/checkout@v5
      # The `setup-*` actions keep what they download in RUNNER_TOOL_CACHE.
      - uses: actions/setup-go@v6
      - run: docker build --cache-from type=local,src=/cache/web --cache-to type=local,dest=/cache/web,mode=max --tag web .
