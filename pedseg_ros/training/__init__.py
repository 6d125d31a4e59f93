"""Builds the model files from COCO-format folders."""
