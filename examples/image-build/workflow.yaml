on: push
jobs:
  build:
    runs-on: images
    container: quay.io/buildah/stable:v1.39
    steps:
      - uses: actions/checkout@v5
      - run: buildah build --isolation chroot --storage-driver vfs --tag web .
