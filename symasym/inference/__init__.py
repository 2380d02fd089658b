"""From data to estimates, significance, intervals and posteriors."""
