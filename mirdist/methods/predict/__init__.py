"""A run's final model: stored as data, and applied to new samples."""
