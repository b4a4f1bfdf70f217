"""The beam searches, and the respelling of their results."""
