"""One small printer for each target. The shape of each file is in templates/code/."""
