"""The pedseg command."""
