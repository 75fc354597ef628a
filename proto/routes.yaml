# The JSON route of each method.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: muster.v1.SearchService.Search
      get: /v1/search
    - selector: muster.v1.SearchService.Suggest
      get: /v1/suggest
    - selector: muster.v1.SearchService.Click
      post: /v1/click
    - selector: muster.v1.AnalyticsService.GetAnalytics
      get: /v1/admin/agencies/{agency}/analytics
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
    - selector: muster.v1.ControlsService.GetControls
      get: /v1/admin/agencies/{agency}/controls
    - selector: muster.v1.ControlsService.UpdateControls
      patch: /v1/admin/agencies/{agency}/controls
      body: "*"
    - selector: muster.v1.ControlsService.ListBlocks
      get: /v1/admin/blocks
    - selector: muster.v1.ControlsService.BlockUrl
      post: /v1/admin/url/block
      body: "*"
    - selector: muster.v1.ControlsService.UnblockUrl
      post: /v1/admin/url/unblock
      body: "*"
    - selector: muster.v1.FleetService.MoveShards
      post: /v1/admin/shards/move
      body: "*"
    - selector: muster.v1.FleetService.Rebalance
      post: /v1/admin/rebalance
      body: "*"
    - selector: muster.v1.FleetService.DrainDroplet
      post: /v1/admin/droplets/{droplet}/drain
      body: "*"
    - selector: muster.v1.FleetService.RemoveDroplet
      delete: /v1/admin/droplets/{droplet}
    - selector: muster.v1.FleetService.ListTransfers
      get: /v1/admin/transfers
    - selector: muster.v1.FleetService.RebuildCatalog
      post: /v1/admin/catalog/rebuild
      body: "*"
