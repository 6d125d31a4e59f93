"""Level-set tracking, association and 3D motion."""
