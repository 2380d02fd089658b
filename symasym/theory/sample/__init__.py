"""The moments of the likelihood root in an independent sample."""
