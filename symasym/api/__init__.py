"""The functions and result objects that `import symasym` offers."""
