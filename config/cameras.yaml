# The topics behind `camera:=NAME`, as each driver's default launch file names them.
zed:  # zed-ros2-wrapper: zed_camera.launch.py
  left_image: /zed/zed_node/rgb/color/rect/image
  left_info: /zed/zed_node/rgb/color/rect/camera_info
  depth_image: /zed/zed_node/depth/depth_registered
realsense:  # realsense-ros: rs_launch.py align_depth.enable:=true enable_sync:=true
  left_image: /camera/camera/color/image_raw
  left_info: /camera/camera/color/camera_info
  depth_image: /camera/camera/aligned_depth_to_color/image_raw
oak:  # depthai-ros 2: camera.launch.py
  left_image: /oak/rgb/image_rect
  left_info: /oak/rgb/camera_info
  depth_image: /oak/stereo/image_raw
