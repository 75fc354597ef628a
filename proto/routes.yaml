# The JSON route of each public method. StreamSearch is served as server-sent events by the distributor.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: muster.v1.SearchService.Search
      get: /v1/search
