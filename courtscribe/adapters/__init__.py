"""Courtscribe's models in other decoders. Each module needs the optional extra of its name."""
