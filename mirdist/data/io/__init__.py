"""Bytes and cells: local and remote files, archives, and tables in any notation."""
