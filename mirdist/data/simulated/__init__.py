"""Made-up studies whose answers are known."""
