# From the repository's root: docker build -f deploy/Dockerfile -t quorate:0.1.0 .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
COPY --from=build /src/target/release/quorate /usr/local/bin/
USER 65532
ENTRYPOINT ["quorate"]
