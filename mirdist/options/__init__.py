"""Every option, declared once for the CLI, the Python functions, catalogs and the manual."""
