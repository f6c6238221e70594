"""Options in, one API call, a summary out."""
