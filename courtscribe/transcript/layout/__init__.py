"""From a transcript to pages. One page model feeds the text, PDF and DOCX writers."""
