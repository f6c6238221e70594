"""From a reader's measurements to a prepared Zarr store."""
