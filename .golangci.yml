version: "2"
run:
  build-tags: [sqlite_fts5]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, rowserrcheck, unconvert, unparam, usestdlibvars, usetesting]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Half of it is Spanish.
      - {path: resultspage/words.go, linters: [misspell]}
      # cgo rewrites a call with pointers into code that has this pattern.
      - {path: internal/sqlite/, text: dupSubExpr}
  settings:
    # A package imports only from lower layers (docs/architecture.md). Tests may wire any layers together.
    depguard:
      rules:
        layer-0:
          files: ["**/internal/analysis/*.go", "**/internal/cpu/*.go", "**/internal/dates/*.go", "**/internal/logo/*.go", "**/internal/fts5/*.go", "**/internal/weburl/*.go", "**/internal/spelling/*.go", "**/internal/placement/*.go", "**/internal/requestid/*.go", "**/internal/zfile/*.go", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster, desc: layer 0 imports nothing of Muster}
        layer-1:
          list-mode: lax
          files: ["**/internal/sqlite/*.go", "**/internal/query/*.go", "**/internal/rank/*.go", "**/internal/extract/*.go", "**/internal/facet/*.go", "**/internal/controls/*.go", "!$test"]
          allow:
            - github.com/muster-search/muster/proto
            - github.com/muster-search/muster/internal/clusterpb
            - github.com/muster-search/muster/internal/analysis
            - github.com/muster-search/muster/internal/dates
            - github.com/muster-search/muster/internal/facet
            - github.com/muster-search/muster/internal/weburl
            - github.com/muster-search/muster/internal/zfile
          deny:
            - {pkg: github.com/muster-search/muster, desc: layer 1 imports only layer 0 and the facets}
        layer-2:
          files: ["**/catalog/**", "**/internal/shard/*.go", "**/internal/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster/internal/publish, desc: a higher layer}
        below-the-roles:
          files: ["**/catalog/**", "**/internal/shard/*.go", "**/internal/cluster/*.go", "**/internal/publish/*.go", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster/distributor, desc: a higher layer}
            - {pkg: github.com/muster-search/muster/shardd, desc: a higher layer}
            - {pkg: github.com/muster-search/muster/crawlerd, desc: a higher layer}
            - {pkg: github.com/muster-search/muster/internal/allinone, desc: a higher layer}
        distributor:
          files: ["**/distributor/**", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster/shardd, desc: roles meet only through proto}
            - {pkg: github.com/muster-search/muster/crawlerd, desc: roles meet only through proto}
        shardd:
          files: ["**/shardd/**", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster/distributor, desc: roles meet only through proto}
            - {pkg: github.com/muster-search/muster/crawlerd, desc: roles meet only through proto}
        crawlerd:
          files: ["**/crawlerd/**", "!$test"]
          deny:
            - {pkg: github.com/muster-search/muster/distributor, desc: roles meet only through proto}
            - {pkg: github.com/muster-search/muster/shardd, desc: roles meet only through proto}
formatters:
  enable: [gofmt]
