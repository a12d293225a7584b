certa_sources()
