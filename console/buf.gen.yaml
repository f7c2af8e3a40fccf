version: v2
inputs:
  - directory: ../proto
    paths: [../proto/rowcall/v1]
plugins:
  - local: protoc-gen-es
    out: src/gen
    opt: target=ts
