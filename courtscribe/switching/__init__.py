"""Language-model selection: the local-perplexity monitor and the switching strategies."""
