"""Court recordings to transcripts, guided by language models of the case's earlier days."""

__version__ = "0.1.0"
