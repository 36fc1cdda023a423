"""Recipes and their losses, the compiled kernels, and their reference in PyTorch."""
