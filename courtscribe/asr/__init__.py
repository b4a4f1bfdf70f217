"""The ASR engines, their beam searches, and the language-model scorer that they share."""
