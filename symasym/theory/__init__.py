"""One file for each result. Each returns frozen records of steps and checks."""
