"""The camera model, the ground plane and the window round a person."""
