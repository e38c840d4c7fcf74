# The function and the agent as an image: docker build -f Containerfile -t registry.example.com/runner-fleet:0.2.0 .
# To wrap a static binary that is already built, put it at ./runner-fleet and pass --build-arg BINARY=prebuilt.
ARG BINARY=built

FROM docker.io/library/rust:1.95-bookworm AS built
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY crates crates
COPY function-config function-config
COPY tests tests
COPY benches benches
COPY scripts/build-image-binary.sh scripts/
RUN scripts/build-image-binary.sh /runner-fleet

FROM scratch AS prebuilt
COPY runner-fleet /runner-fleet

FROM ${BINARY} AS binary

FROM scratch
LABEL org.opencontainers.image.title="runner-fleet" \
      org.opencontainers.image.description="A KRM function that renders GitHub Actions Runner Controller objects" \
      org.opencontainers.image.licenses="Apache-2.0"
# kustomize and kpt run a function with `--user nobody`, by name.
COPY container/passwd container/group /etc/
COPY --from=binary /runner-fleet /runner-fleet
USER nobody
ENTRYPOINT ["/runner-fleet"]
