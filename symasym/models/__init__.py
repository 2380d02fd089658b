"""The model, its expression reader, model files and the catalogue."""
