"""The rclpy nodes: the only package that imports ROS."""
