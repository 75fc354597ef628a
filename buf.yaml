version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  ignore_only:
    # A stream of searches carries the same request and answer as a single one.
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/muster/v1/search.proto]
    RPC_REQUEST_STANDARD_NAME: [proto/muster/v1/search.proto]
    RPC_RESPONSE_STANDARD_NAME: [proto/muster/v1/search.proto]
breaking:
  use: [FILE]
