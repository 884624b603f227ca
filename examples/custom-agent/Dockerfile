# First: CGO_ENABLED=0 GOOS=linux go build -o agent .
FROM scratch
COPY agent /agent
USER 65532:65532
ENTRYPOINT ["/agent"]
