"""Active learning of a reviewer's own labels, after Muhr's LexML service."""
