"""Truncated series, exact coefficients and ball arithmetic. No statistics."""
