"""Language models: n-gram estimation and queries, and caches of the current day's words."""
