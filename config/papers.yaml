# The published methods alone: the Hough forest, Horbert's level sets, and Flohr and Gavrila's CRF.
/**:
  ros__parameters:
    detector:
      verify: false
      scale_step: 1
    tracker:
      identify: false
    refiner:
      video_rounds: 4
