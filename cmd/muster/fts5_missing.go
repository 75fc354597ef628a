//go:build !cgo || !(sqlite_fts5 || fts5)

package main

const builtWithFTS5 = false
