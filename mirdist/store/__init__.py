"""Table schemas and the Parquet results store."""
