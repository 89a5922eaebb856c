# docker build --tag feldera-run .
#
# The steps are scripts, which scripts/clean-install also runs, with no container engine.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
# With portable, the image runs on processors without AVX2.
ARG PRESET=release
WORKDIR /src
COPY . .
RUN scripts/package librdkafka && scripts/package "${PRESET}"

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/src,target=/src \
    /src/scripts/packaging/image /src/build-packages/*.deb
USER 65532:65532
WORKDIR /var/lib/feldera-run
ENTRYPOINT ["feldera-run"]
CMD ["/etc/feldera-run/pipeline.yaml", "--fail-on-signal"]
