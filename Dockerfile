FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY . .
# The caches spare later builds the compilation of Temporal's server.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -ldflags='-s -w' -o /ablate ./cmd/ablate

FROM debian:12.12-slim
# git is for the fingerprint of a command's code, which is mounted from another user.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory /work \
    && useradd --create-home --uid 1000 ablate && install -d -o ablate -m 700 /state /join
COPY --from=build /ablate /usr/local/bin/ablate
USER ablate
ENV ABLATE_HOME=/state
WORKDIR /work
ENTRYPOINT ["ablate"]
