"""Summaries, figures, pages and exports, made from stored tables alone."""
