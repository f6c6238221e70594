"""The analyses, as generators of stages of pure tasks. They know no Dask."""
