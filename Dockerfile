FROM docker.io/library/rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin cronjob-exporter

# The same Debian release as above, for the same C library.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /source/target/release/cronjob-exporter /usr/local/bin/cronjob-exporter
# A number, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
ENV CRONJOB_EXPORTER_WEB_LISTEN_ADDRESS=:9753
EXPOSE 9753
ENTRYPOINT ["/usr/local/bin/cronjob-exporter"]
