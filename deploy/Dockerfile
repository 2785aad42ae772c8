# From the repository's root: docker build -f deploy/Dockerfile -t solocron .
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/solocron/solocron/cmd.release=$VERSION" -o /solocron ./cmd/solocron

# Alpine gives jobs a shell and root certificates. Add their tools in an image built on this one.
FROM alpine:3.22
RUN adduser -D -u 10001 solocron
COPY --from=build /solocron /usr/local/bin/solocron
USER 10001:10001
WORKDIR /home/solocron
ENV SOLOCRON_LISTEN=:7676
EXPOSE 7676
# Not /readyz: a replica that has lost Redis recovers unaided, and needs no restart.
HEALTHCHECK --interval=10s --timeout=3s CMD ["wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:7676/healthz"]
ENTRYPOINT ["solocron"]
CMD ["run", "-c", "/etc/solocron/config.yaml"]
