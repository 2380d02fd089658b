"""Ways to show a result: terminal, JSON, LaTeX and plots. Nothing is computed here."""
