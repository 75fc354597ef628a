# The JSON route of each admin method. The distributor serves those of the SearchService itself.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: muster.v1.AdminService.GetStatus
      get: /v1/admin/status
    - selector: muster.v1.AdminService.ListAgencies
      get: /v1/admin/agencies
    - selector: muster.v1.AdminService.GetAgency
      get: /v1/admin/agencies/{agency}
    - selector: muster.v1.AdminService.CreateAgency
      post: /v1/admin/agencies
      body: agency
    - selector: muster.v1.AdminService.UpdateAgency
      patch: /v1/admin/agencies/{agency}
      body: "*"
    - selector: muster.v1.AdminService.DeleteAgency
      delete: /v1/admin/agencies/{agency}
    - selector: muster.v1.AdminService.ListDomains
      get: /v1/admin/domains
    - selector: muster.v1.AdminService.GetDomain
      get: /v1/admin/domains/{domain}
    - selector: muster.v1.AdminService.CreateDomain
      post: /v1/admin/domains
      body: "*"
    - selector: muster.v1.AdminService.UpdateDomain
      patch: /v1/admin/domains/{domain}
      body: settings
    - selector: muster.v1.AdminService.DeleteDomain
      delete: /v1/admin/domains/{domain}
    - selector: muster.v1.AdminService.ListShards
      get: /v1/admin/shards
    - selector: muster.v1.AdminService.ImportPages
      post: /v1/admin/import
      body: "*"
    - selector: muster.v1.CrawlService.StartCrawl
      post: /v1/admin/crawls
      body: "*"
    - selector: muster.v1.CrawlService.ListCrawls
      get: /v1/admin/crawls
    - selector: muster.v1.CrawlService.SteerCrawl
      post: /v1/admin/crawls/{name}/steer
      body: "*"
    - selector: muster.v1.CrawlService.GetCrawlReport
      get: /v1/admin/crawls/{domain}/report
    - selector: muster.v1.CrawlService.ListUrls
      get: /v1/admin/crawls/{domain}/urls
    - selector: muster.v1.CrawlService.GetUrl
      get: /v1/admin/url
    - selector: muster.v1.CrawlService.RefetchUrl
      post: /v1/admin/url/refetch
      body: "*"
