"""From recognised words to written text: punctuation, casing, numbers and turn order."""
