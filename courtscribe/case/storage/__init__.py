"""The stored state of a case: inputs, edit history, redactions and build state."""
