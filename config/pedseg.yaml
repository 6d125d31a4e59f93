# Written by `make docs`. Pass a copy with your changes as params_file or --params.
/**:
  ros__parameters:

    ### For the nodes

    # Configure and activate without a lifecycle manager.
    autostart: true
    # Silence on an input after which the node raises an error. (0.2 to 600 s)
    input_timeout: 2.0
    # Silence is no error, since `player_node` is the camera. `bag` and `demo` set it.
    played: false
    # What the left image is paired with. `auto` takes the right image if it has a publisher, else
    # the depth image if that has one. (auto, stereo, depth, mono)
    mode: "auto"
    # Prefer an image's compressed topic where both are offered.
    compressed: false
    # An image whose stamp is older than this is stale. 0 turns the check off. (0 to 60 s)
    max_age: 2.0
    # Frames that the stages may work on at once. Fewer gives less latency under overload. (1 to 4)
    frames_in_flight: 3
    # Take boxes from `external_detections` in place of finding them.
    external_detections: false
    # How long images are held for the external detector. (0 to 5 s)
    external_latency: 1.0
    # The image size that the external boxes are in, such as `640x640`. Empty is the camera's.
    external_size: ""
    # How the image was brought to `external_size`: stretched, padded on both sides, padded below
    # and to the right, or cropped to its middle. (stretch, letterbox, pad, crop)
    external_fit: "stretch"
    # The external detector's class ids that are people, separated by commas.
    person_classes: "person,pedestrian,0"
    # Frame of `people/detections_3d`. Empty keeps the camera's.
    target_frame: ""

    ### For operators

    # Larger images are scaled down to this area. More finds farther people, and is slower. (3072 to
    # 8847360 px)
    input.max_pixels: 500000
    # Image that is black where the left camera sees the vehicle itself, white elsewhere.
    input.mask: ""
    # Whether to rectify images from their calibration. `auto` measures a stereo pair's rows, and
    # otherwise rectifies unless the topic's or folder's name contains `rect`. (auto, always, never)
    input.rectify: "auto"
    # Largest difference between the stamps of a pair. It is also kept below half a period. (0 to
    # 0.5 s)
    input.pair_tolerance: 0.02
    # An image that repeats exactly for this long is a fault. 0 allows it. (0 to 3600 s)
    input.frozen_time: 1.0
    # The left camera in odometry's child frame, as `x y z roll pitch yaw` (m, rad; all 0 looks
    # straight ahead). Empty takes it from `/tf_static`.
    input.mount: ""
    # Which way to turn the images to bring them upright. `auto` follows `input.mount` or
    # `/tf_static`. Results stay in the camera's own pixels and axes. (auto, none, anticlockwise,
    # half, clockwise)
    input.rotation: "auto"
    # The images are cropped, so their principal point really is far from the middle. Otherwise such
    # a calibration is taken to be for another size.
    input.off_centre: false
    # Range of the search. Above 128 the images are shrunk to fit: nearer things are measured, all
    # less precisely. (128 to 1024 px)
    stereo.max_disparity: 128
    # Height of the camera above the ground; 0 when not known. (0 to 50 m)
    ground.camera_height: 0.0
    # With camera_height: positive when looking towards the ground. (-1.5 to 1.5 rad)
    ground.pitch: 0.0
    # With camera_height: positive when the right side is the lower. (-1.5 to 1.5 rad)
    ground.roll: 0.0
    # How long an estimated plane is kept while the ground is hidden. (0 to 600 s)
    ground.hold: 5.0
    # Shortest person that the forest looks for, at working resolution. Beside the networks it stops
    # at twice this. (24 to 1000 px)
    detector.min_height: 52.0
    # Detections above this score add to the evidence for a person; weaker ones only sustain. (0.001
    # to 0.99)
    tracker.start_score: 0.4
    # Evidence (log odds above start_score, summed every 0.1 s) at which a person is reported. Lower
    # is sooner, with more false alarms. (0 to 5)
    tracker.confirm_evidence: 1.5
    # Longest that someone in plain view is reported undetected. (0 to 10 s)
    tracker.coast_time: 0.4
    # Longest that someone behind another person or thing is reported. (0 to 10 s)
    tracker.hidden_time: 1.5
    # How long a lost person can get their id back. (0 to 60 s)
    tracker.memory_time: 3.0
    # How loose the detector's boxes are, as a multiple of the network's. (0.1 to 10)
    tracker.box_error: 1.0
    # Steepest rise or fall from the ground plane that the gate allows. (0 to 1 m/m)
    tracker.ground_slope: 0.12
    # How many of the nearest tracks are refined. The others keep their level set's mask. (0 to
    # 1000)
    refiner.max_people: 12
    # Folder written by `pedseg train` or `pedseg finetune`. A model that a folder lacks is taken
    # from the package.
    runtime.models: ""
    # Threads that a stage may use. Results do not change. (1 to 64)
    runtime.threads: 2

    ### For the vehicle

    # Width of the vehicle. (0.1 to 20 m)
    vehicle.width: 1.8
    # Length of the vehicle. (0.1 to 50 m)
    vehicle.length: 4.2
    # How far the vehicle's front is ahead of the left camera. (-5 to 50 m)
    vehicle.front: 1.0
    # How far the left camera is to the left of the vehicle's middle. (-10 to 10 m)
    vehicle.camera_left: 0.0
    # How far the camera is turned to the left of straight ahead. (-3.2 to 3.2 rad)
    vehicle.camera_yaw: 0.0
    # A collision later than this counts as never. (1 to 20 s)
    vehicle.horizon: 5.0

    ### For ablations and experiments

    # Cost of a change of one level (P1). (0 to 60 bits)
    stereo.step_penalty: 10
    # Cost of a larger change (P2). Higher is smoother but loses limbs. (0 to 200 bits)
    stereo.jump_penalty: 80
    # How much worse than the best match every other must be. (0 to 100 %)
    stereo.uniqueness: 5
    # Smaller islands of disparity are dropped. (0 to 10000 px)
    stereo.speckle_area: 240
    # Shortest person that the networks look for, at working resolution. Doubling it halves the
    # range and quarters the search. (12 to 1000 px)
    detector.network_min_height: 24.0
    # Scales that the forest searches each time a person's height doubles. (1 to 12)
    detector.scales_per_octave: 4
    # Video frames take turns at the search, so that all of it is done in this time. 0 searches
    # everything in every frame. (0 to 1 s)
    detector.sweep_time: 0.2
    # Known people who are verified in a video frame, the most urgent first. Their tracked contours
    # carry the others, and settled people for 0.07 s after each look. (0 to 500)
    detector.looks: 4
    # Longest that anyone is left to their contour, whatever `looks` says. 0 verifies everyone in
    # every frame. (0 to 1 s)
    detector.look_time: 0.3
    # The forest searches only where the ground plane and known disparity allow a person.
    detector.narrow: true
    # Weakest detection that is handed to the tracker. (0.001 to 1)
    detector.min_score: 0.1
    # Let the networks propose, verify and outline people. Without them, scores, boxes and maps come
    # from the forest's votes.
    detector.verify: true
    # Doubtful proposals that are verified in a video frame, besides all likely ones and one more in
    # a crowd. More find faint people sooner, and take longer. (1 to 500)
    detector.proposals: 2
    # People in doubt whom the judge sees in a video frame. 0 switches it off, in stills too. (0 to
    # 500)
    detector.judgements: 1
    # The forest proposes upright people beside the networks.
    detector.forest_proposals: true
    # Depth proposes whatever is within 4 m and of a person's size.
    detector.depth_proposals: true
    # A verified detection is dropped when better ones explain more than this share of its figure.
    # Raise it to keep more people in a crowd, and more doubles. (0.05 to 1)
    detector.shared_pixels: 0.5
    # Associate on depth, mask overlap and appearance as well as on motion.
    tracker.identify: true
    # Reject detections that cannot be someone on the ground, when the plane is known.
    tracker.ground_gate: true
    # What a new contour starts from: the figure map or the box. (map, box)
    tracker.start: "map"
    # Use the figure maps while the contour evolves, and carry them between detections.
    tracker.shape_term: true
    # In a frame without a figure map, place the contour by colour, not by the box.
    tracker.register: true
    # Split person and background in two each: four colour histograms rather than two.
    tracker.localized: true
    # Most iterations on a new contour (n1). (0 to 1000)
    tracker.start_iterations: 100
    # Most iterations in each later frame (n2). (0 to 1000)
    tracker.iterations: 100
    # Above 1 enlarges the start taken from a figure map, below shrinks it. (0.1 to 10)
    tracker.theta: 1.0
    # Weight of the last contour against the figure map in each frame's start. Higher is steadier;
    # at 100 the contour alone counts. (0 to 100)
    tracker.shape_memory: 0.6
    # How much the figure map of someone behind counts against a person's own. Raise it for maps
    # that do not tell neighbours apart. (0 to 1)
    tracker.rivalry: 0.0
    # Slack of the signed-distance prior. (1 to 20)
    tracker.sigma: 4.0
    # Weight of the contour's length (lambda). (0 to 10)
    tracker.smoothness: 0.15
    # Half the width of the narrow band. (1 to 8 cells)
    tracker.epsilon: 4.0
    # Histogram bins along each of L, a and b. (3 to 32)
    tracker.colour_bins: 11
    # Added to each region's colour posterior. Higher trusts the map more. (0.001 to 10)
    tracker.colour_doubt: 0.02
    # Added to the figure and ground maps. Higher trusts colour more. (0.001 to 10)
    tracker.map_doubt: 0.01
    # Time constant with which a person's histograms adapt. (0.01 to 100 s)
    tracker.person_colour_time: 0.3
    # Time constant with which the background's histograms adapt. (0.01 to 100 s)
    tracker.background_colour_time: 0.1
    # Use the boosted trees on SIFT and texton features.
    refiner.trees: true
    # Use the statistical shape models.
    refiner.shape: true
    # Use the colour mixtures of the person and the background.
    refiner.colour: true
    # Use disparity, where there is any.
    refiner.disparity: true
    # Use the detector's figure map beside a track's level set.
    refiner.figure: true
    # The figure maps are the forest's, which are soft and always upright, so the trees and shapes
    # have a say beside them. They would trim people in other postures.
    refiner.upright_maps: false
    # Prefer outlines between pixels of different colour.
    refiner.colour_edges: true
    # Prefer outlines along image contours and depth steps.
    refiner.contour_edges: true
    # Most rounds of graph cut and shape fit for a still. 0 gives the figure map, or without one the
    # best exemplar. (0 to 20)
    refiner.rounds: 2
    # The same for a track in a frame with a figure map, starting from its level set. They improve
    # on the forest's maps, and hardly on the network's. (0 to 20)
    refiner.video_rounds: 0
    # Mean-field rounds that then settle the outline on a finer grid. 0 skips it. (0 to 20)
    refiner.fine_rounds: 2
