"""The local review page, and the HTTP API that it calls."""
