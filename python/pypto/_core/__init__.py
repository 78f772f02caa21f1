"""The lowest layer: the loader, errors, arguments, arrays and settings."""
