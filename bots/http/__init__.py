"""HTTP plumbing that the platforms share: a server, downloads and proxies."""
