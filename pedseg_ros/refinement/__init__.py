"""Mask refinement with a CRF and statistical shape models."""
