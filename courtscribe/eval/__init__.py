"""Evaluation: error rates, perplexity, significance and plots."""
