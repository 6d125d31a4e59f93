# Merge these into your Nav2 parameters. Both consumers stop the robot when `people/obstacles`
# falls silent, which is how the pipeline says that it is blind.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: ["people_layer", "inflation_layer"]
      people_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        # This cloud holds people only, so it cannot clear the cells that they leave. Add your
        # laser or depth cloud to `observation_sources` with `clearing: true`.
        observation_sources: people
        people:
          topic: /pedseg/people/obstacles
          data_type: "PointCloud2"
          marking: true
          clearing: false
          min_obstacle_height: 0.05
          max_obstacle_height: 2.0
          obstacle_max_range: 20.0
          expected_update_rate: 0.5  # in seconds, despite its name
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.8

collision_monitor:
  ros__parameters:
    source_timeout: 0.5
    polygons: ["person_ahead"]
    person_ahead:
      type: "polygon"
      points: "[[2.0, 0.8], [2.0, -0.8], [0.0, -0.8], [0.0, 0.8]]"
      action_type: "stop"
      min_points: 4
    observation_sources: ["people"]
    people:
      type: "pointcloud"
      topic: /pedseg/people/obstacles
      min_height: 0.05
      max_height: 0.5
