"""Files, GEO, target databases, names and scales, brought into one prepared form."""
