"""The studio: a page and an HTTP API over the library. `digitry.studio.server.serve` runs it."""
