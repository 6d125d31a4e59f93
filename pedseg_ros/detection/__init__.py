"""The Hough forest that finds people, and the network that verifies them."""
