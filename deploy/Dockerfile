# From the repository's root: docker build --file deploy/Dockerfile --tag rowcall:0.1.0 .

FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --package rowcall && install --strip target/release/rowcall /rowcall

FROM debian:trixie-slim AS base
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates python3 tini tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM base AS python
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY deploy/requirements.txt /
RUN python3 -m venv --without-pip /opt/python \
    && pip --python /opt/python/bin/python install --no-cache-dir --only-binary :all: --requirement /requirements.txt \
    && rm -rf /opt/python/lib/*/site-packages/pandas/tests

FROM base
RUN useradd --uid 10001 --user-group --create-home rowcall && install --directory --owner rowcall --group rowcall /data
COPY --from=python /opt/python /opt/python
COPY --from=build /rowcall /usr/local/bin/rowcall
ENV PATH=/opt/python/bin:/usr/local/bin:/usr/bin:/bin
ENV HOME=/home/rowcall
ENV TMPDIR=/tmp
ENV ROWCALL_DATA_DIR=/data
ENV ROWCALL_LISTEN=0.0.0.0:7070
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/rowcall
EXPOSE 7070
# tini reaps the orphans of MCP servers and of Python.
ENTRYPOINT ["tini", "-s", "--", "rowcall"]
CMD ["serve"]
