version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/muster-search/muster
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/muster-search/muster
  - local: [go, tool, protoc-gen-grpc-gateway]
    strategy: all
    out: .
    opt:
      - module=github.com/muster-search/muster
      - grpc_api_configuration=proto/routes.yaml
