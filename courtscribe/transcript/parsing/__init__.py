"""From the lines of a file to the elements of a transcript."""
