"""Recordings and calibration in, results and drawings out. Needs no ROS."""
