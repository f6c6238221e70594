"""The statistical figures of docs/validation."""
