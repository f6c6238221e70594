"""Readers of expression files and sample sheets, and GEO's services."""
