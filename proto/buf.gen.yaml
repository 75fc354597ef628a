version: v2
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=github.com/muster-search/muster
  - local: protoc-gen-go-grpc
    out: .
    opt: module=github.com/muster-search/muster
  - local: protoc-gen-grpc-gateway
    strategy: all
    out: distributor/internal/gateway
    opt: [paths=source_relative, standalone=true, grpc_api_configuration=proto/routes.yaml]
  - local: protoc-gen-openapiv2
    strategy: all
    out: distributor/internal/gateway
    exclude_types: [muster.cluster.v1]
    opt:
      - grpc_api_configuration=proto/routes.yaml
      - openapi_configuration=proto/openapi.yaml
      - allow_merge=true
      - merge_file_name=openapi
      - json_names_for_fields=false
      - openapi_naming_strategy=simple
