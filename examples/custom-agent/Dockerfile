FROM scratch
COPY agent-linux /agent
USER 65532:65532
ENTRYPOINT ["/agent"]
