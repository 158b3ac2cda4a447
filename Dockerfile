# docker build -t assay .                          the binary alone
# docker build -t assay:tools --target tools .     with Node, uv and bubblewrap, for servers on stdio

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked && install --strip target/release/assay /assay

FROM node:22-bookworm-slim AS node

FROM debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/assay --shell /usr/sbin/nologin assay
COPY --from=build /assay /usr/local/bin/assay
# The default database is then /var/lib/assay/assay.db, and a settings file can still name another.
ENV HOME=/var/lib/assay XDG_DATA_HOME=/var/lib ASSAY_LISTEN=0.0.0.0:8080
# An assay.toml that is mounted here is read.
WORKDIR /etc/assay
VOLUME /var/lib/assay
EXPOSE 8080
ENTRYPOINT ["assay"]
CMD ["serve"]

FROM base AS tools
COPY --from=node /usr/local /usr/local
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap python3 python3-venv python-is-python3 \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0 \
    && ln -s /opt/uv/bin/uv /opt/uv/bin/uvx /usr/local/bin
USER 10001:10001

FROM base
USER 10001:10001
