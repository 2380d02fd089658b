"""Inference from data: the fit, significance, intervals and posteriors, on generated kernels."""
