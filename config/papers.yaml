# The published methods alone: the Hough forest, Horbert's level sets, and Flohr and Gavrila's CRF.
# The thresholds and doubts suit the forest's low scores, loose boxes and soft maps.
/**:
  ros__parameters:
    detector:
      verify: false
      sweep_time: 0.0
      min_score: 0.01
    tracker:
      identify: false
      start_score: 0.2
      box_error: 2.0
      theta: 1.4
      colour_doubt: 0.003
      map_doubt: 0.05
      shape_memory: 0.5
    refiner:
      rounds: 4
      video_rounds: 4
