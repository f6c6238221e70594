"""Runs stages of tasks on Dask, with progress and resume. It knows no biology."""
