"""Semi-global matching, and the ground plane that follows from it."""
