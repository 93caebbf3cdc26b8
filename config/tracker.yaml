# Applies under any node name and namespace. A value that you set outranks the preset's,
# so the others stay commented out; they show the defaults of `robust`.
/**:
  ros__parameters:
    # The defaults of the tracker's settings.
    # Takes one of robust, assisted, kcf, dcf, csk, mosse, multiscale.
    preset: robust

    # How two patches are compared.
    # Takes one of gaussian, polynomial, linear, hellinger, intersection, chi2.
    # kernel: linear

    # What the filter sees of a patch.
    # Takes one of hog, gray, color, hog+gray, hog+color, gray+color, hog+gray+color.
    # features: hog+color

    # The learning rate: higher follows change but drifts; 0 freezes the model.
    # Takes a number from 0 to 1.
    # update_rate: 0.02

    # Lowest score of a visible target: higher is surer, and gives up sooner.
    # Takes a number from 0 to 1.
    # min_score: 0.7

    # dual is KCF; primal is MOSSE's, and has no kernel.
    # Takes one of dual, primal.
    # filter: dual

    # The Gaussian kernel's width; 0 suits the features.
    # Takes a number from 0 to 10.
    # kernel_sigma: 0.0

    # The ridge regression's lambda.
    # Takes a number from 1e-06 to 1.
    # regularization: 0.0002

    # The window's side over the box's: higher allows speed but adds background.
    # Takes a number from 1.5 to 5.
    # window: 2.3

    # Give a long box the same margin on all four sides.
    # Takes true or false.
    # even_margins: true

    # The label's width over the box's side.
    # Takes a number from 0.02 to 0.5.
    # label_sigma: 0.11

    # Pixels that the window is resampled to (half that without HOG).
    # Takes a whole number from 48 to 256.
    # patch_size: 80

    # Follow the target's size and shape.
    # Takes true or false.
    # scale: true

    # The colour histogram's say in where the target is; 0 turns it off.
    # Takes a number from 0 to 2.
    # color_weight: 0.6

    # Judge each frame by the box alone, and learn only if it passes.
    # Takes true or false.
    # trust: true

    # With trust, search the frame for an unseen target.
    # Takes true or false.
    # search: true

    # With trust, ask NanoTrack for a second opinion now and then.
    # Takes true or false.
    # network: false

    # The folder of the network's files; if empty, KCF_MODEL_DIR, else the user's cache.
    # Takes text.
    # model_dir: ""

    # With trust, an ONNX re-identification model that judges who is who; empty uses none.
    # Takes text.
    # reid_model: ""

    # compressed reads JPEG or PNG from the image topic's /compressed.
    # Takes one of raw, compressed.
    # image_transport: raw

    # Of the image subscription; auto matches the publisher.
    # Takes one of auto, reliable, best_effort.
    # reliability: auto

    # Most frames processed a second; 0 is every frame.
    # Takes a number from 0 to 1000.
    # max_rate_hz: 0.0

    # Most debug images a second; 0 is every frame.
    # Takes a number from 0 to 1000.
    # debug_rate_hz: 15.0

    # Seconds without a good frame before the state is no_input.
    # Takes a number from 0.2 to 3600.
    # input_timeout: 1.0

    # Seconds unseen before a target is lost; 0 searches for ever.
    # Takes a number from 0 to 86400.
    # lost_timeout: 10.0

    # How long frames are kept for late boxes.
    # Takes a number from 0 to 60.
    # buffer_seconds: 3.0

    # Most memory for those frames; they are shrunk to fit.
    # Takes a number from 0 to 16384.
    # buffer_megabytes: 128.0

    # Targets followed at once.
    # Takes a whole number from 1 to 100.
    # max_targets: 1

    # With nobody chosen, make a detected target primary. A robot then moves unasked.
    # Takes true or false.
    # auto_select: false

    # A saved target's file, or a photo of the target, to search for; empty is none.
    # Takes text.
    # target: ""

    # The folder of the topics save and load.
    # Takes text.
    # target_dir: ~/.ros/kcf_targets

    # Side of the square that a click starts, in pixels; 0 finds the object's extent.
    # Takes a number from 0 to 4096.
    # click_size: 0.0

    # Class ids taken from the detector; empty takes all.
    # Takes names or whole numbers, as a list or separated by commas.
    # detector_classes: ""

    # Lowest score taken from the detector.
    # Takes a number from 0 to 1.
    # detector_min_score: 0.5

    # Width of the picture that the detector's boxes are in; 0 is the image's.
    # Takes a whole number from 0 to 16384.
    # detector_width: 0

    # Height of that picture; 0 is the image's.
    # Takes a whole number from 0 to 16384.
    # detector_height: 0

    # How the image was fitted to that picture: letterbox pads two sides evenly, top_left pads the right or the bottom, and crop keeps the middle.
    # Takes one of stretch, letterbox, top_left, crop.
    # detector_fit: stretch

    # Publish a box turned with its target, by center.theta, and not an upright one.
    # Takes true or false.
    # turned_boxes: false

    # The images are rectified: use CameraInfo's P, not K and D.
    # Takes true or false.
    # rectified: false

    # Degrees across the image, for a bearing without CameraInfo, which it outranks; 0 is none.
    # Takes a number from 0 to 160.
    # horizontal_fov: 0.0

    # The outputs' frame, if the images' frame_id is no optical frame; empty keeps theirs.
    # Takes text.
    # optical_frame: ""

    # Metres in one unit of depth; 0 is 0.001 for 16UC1 and 1 for 32FC1.
    # Takes a number from 0 to 1000.
    # depth_unit: 0.0

    # The depth is aligned with the images although its frame_id is another.
    # Takes true or false.
    # depth_aligned: false

    # Most seconds between the stamps of an image and its depth, up to half a frame.
    # Takes a number from 0 to 10.
    # depth_tolerance: 0.1

    # Metres that the box spans, for a range without depth; 0 gives none.
    # Takes a number from 0 to 1000.
    # target_height: 0.0

    # The primary target's TF frame; empty sends none.
    # Takes text.
    # target_frame: ""

    # The rest are kcf_follow's.

    # Rate for each radian still to be turned, in 1/s.
    # Takes a number from 0 to 100.
    # gain: 4.0

    # Limit on each rate of turn, in rad/s.
    # Takes a number from 0 to 100.
    # max_rate: 1.0

    # Seconds without a new bearing, or range, before it stops.
    # Takes a number from 0.02 to 10.
    # timeout: 0.25

    # While the target is hidden: stop, turn to where it went, or let a base pursue its path.
    # Takes one of stop, turn, pursue.
    # on_loss: stop

    # The button of joy that selects a target; -1 is none.
    # Takes a whole number from -1 to 255.
    # select_button: -1

    # The button of joy that must be held for any motion; -1 is none.
    # Takes a whole number from -1 to 255.
    # deadman_button: -1

    # The frame of ~/command: x forward, y left, z up.
    # Takes text.
    # frame_id: camera_link

    # What it commands: rates of pan and tilt, a mobile base, or a head's joints.
    # Takes one of rates, base, joints.
    # drive: rates

    # A positive command turns the camera right, not left.
    # Takes true or false.
    # reverse_pan: false

    # A positive command tilts the camera up, not down.
    # Takes true or false.
    # reverse_tilt: false

    # Base: metres to keep from the camera to the target.
    # Takes a number from 0.2 to 100.
    # distance: 1.5

    # Base: limit on the speed towards the target, in m/s.
    # Takes a number from 0 to 20.
    # max_speed: 0.8

    # Base: limit on the speed away from a target that is too near, in m/s.
    # Takes a number from 0 to 20.
    # max_backup_speed: 0.0

    # Base: limit on changes of speed, in m/s². No more than it can brake.
    # Takes a number from 0.05 to 50.
    # max_acceleration: 1.0

    # Base: radians that it may look away from the target to keep to its path.
    # Takes a number from 0 to 3.2.
    # max_off_centre: 0.44

    # Base: its width in metres, with any margin.
    # Takes a number from 0.01 to 20.
    # base_width: 0.5

    # Base: the camera faces backwards.
    # Takes true or false.
    # reverse_travel: false

    # Base: cmd_vel is TwistStamped; false is Twist.
    # Takes true or false.
    # stamped: true

    # Base: the frame of a stamped cmd_vel.
    # Takes text.
    # base_frame: base_link

    # Head: radians that the target may move before a head at rest starts.
    # Takes a number from 0 to 1.
    # dead_zone: 0.0

    # Head: radians left of the centre to hold the target.
    # Takes a number from -1 to 1.
    # aim_left: 0.0

    # Head: radians above the centre to hold the target.
    # Takes a number from -1 to 1.
    # aim_up: 0.0

    # Head: limit on speeding up, in rad/s², for smooth starts; 0 is none.
    # Takes a number from 0 to 1000.
    # turn_acceleration: 0.0

    # Head: seconds without the target before it goes home; 0 is never.
    # Takes a number from 0 to 86400.
    # home_after: 0.0

    # Head: the pan joint's home, in radians.
    # Takes a number from -1000 to 1000.
    # pan_home: 0.0

    # Head: the tilt joint's home.
    # Takes a number from -1000 to 1000.
    # tilt_home: 0.0

    # Joints: a joint trajectory controller, or a forward position controller.
    # Takes one of trajectory, position.
    # controller: trajectory

    # Joints: the one that pans; empty if there is none.
    # Takes text.
    # pan_joint: pan_joint

    # Joints: the one that tilts; empty if there is none.
    # Takes text.
    # tilt_joint: tilt_joint

    # Joints: the lowest pan, in radians.
    # Takes a number from -1000 to 1000.
    # pan_min: -1.57

    # Joints: the highest pan.
    # Takes a number from -1000 to 1000.
    # pan_max: 1.57

    # Joints: the lowest tilt.
    # Takes a number from -1000 to 1000.
    # tilt_min: -0.78

    # Joints: the highest tilt.
    # Takes a number from -1000 to 1000.
    # tilt_max: 0.78
