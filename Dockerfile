FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /xds ./cmd/xds

# BusyBox, because an init container needs a shell to put "xds bootstrap" in a file.
FROM busybox:1.37
COPY --from=build /xds /usr/local/bin/xds
# A new Docker volume takes its owner from the folder that it is mounted on.
RUN mkdir -p /var/lib/retrymesh && chown 65532:65532 /var/lib/retrymesh
USER 65532:65532
EXPOSE 18000 18001
ENTRYPOINT ["xds"]
