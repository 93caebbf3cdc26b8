#!/usr/bin/env bash
# Install the last commit without ROS, and test it from outside the checkout:
#   check-install.sh wheel|sdist|git PYTHON [lowest]
# With `lowest`, every library has the oldest version that setup.py allows.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
form=$1 python=$2 resolution=${3:+lowest-direct}
uv=$root/.venv/bin/uv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export ORT_DISABLE_TELEMETRY=1

git clone --quiet "$root" source
package=git+file://$work/source
if [ "$form" != git ]; then
  "$uv" build --quiet "--$form" --python "$python" --out-dir built source
  package=file://$(echo "$work"/built/kcf_ros-*)
fi
"$("$uv" python find --system "$python")" -m venv venv
install() { "$uv" pip install --quiet --python venv/bin/python "$@"; }
track() { venv/bin/kcf track scene --roi 66,206,67,67 --csv track.csv --video track.mp4; }

if [ "$resolution" ]; then
  # A user's own OpenCV, with windows and contrib, must come through pip whole.
  install numpy==1.21.5 opencv-contrib-python==4.5.4.60
  venv/bin/pip install --quiet "$package"
  venv/bin/python -c 'import cv2, numpy
assert (cv2.__version__, numpy.__version__) == ("4.5.4", "1.21.5") and cv2.TrackerCSRT_create()
assert "QT5" in cv2.getBuildInformation()'
  track
  "$uv" venv --quiet --clear --python "$python" venv
  "$uv" pip compile --quiet --python venv/bin/python --resolution "$resolution" \
    --extra assisted --extra bags --extra opencv --extra plot source/setup.py -o lowest.txt >/dev/null
  install -r lowest.txt
fi
install "kcf_ros[bags,opencv,plot,test] @ $package"
"$uv" pip freeze --quiet --python venv/bin/python | grep -iE '^(av|mcap|numpy|onnx|opencv|pillow|rosbags)' | xargs
track
# The forms differ only in how the package is built, so `git` tests just the compiled part.
tests=(source/test/{core,offline,studio})
[ "$form" != git ] || tests=(source/test/core/test_native.py)
venv/bin/pytest -q "${tests[@]}"
