"""Accuracy figures, ablations, benchmarks and the rendered street."""
