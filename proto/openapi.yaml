# What the OpenAPI file says beyond the proto files and routes.yaml.
openapiOptions:
  file:
    - file: muster/v1/admin.proto
      option:
        info:
          title: Muster
          version: v1
          description: >-
            Site search for organisations with many domains. GET /v1/search/stream takes the parameters of
            /v1/search, and sends its answers as server-sent events.
        securityDefinitions:
          security:
            AdminToken: {type: TYPE_API_KEY, in: IN_HEADER, name: Authorization, description: "Bearer TOKEN"}
        security:
          - securityRequirement: {AdminToken: {}}
  method:
    - {method: muster.v1.SearchService.Search, option: {security: [{}]}}
    - {method: muster.v1.SearchService.Suggest, option: {security: [{}]}}
    - {method: muster.v1.SearchService.Click, option: {security: [{}]}}
