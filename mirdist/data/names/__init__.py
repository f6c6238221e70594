"""Gene ids and miRNA names, brought to their current spelling."""
