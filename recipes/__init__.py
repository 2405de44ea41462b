"""How the files in `weights/` are made."""
