#!/usr/bin/env bash
# Build the last commit with colcon, and run its demo and tests on Debian's Python with only the
# Python packages that package.xml names. ROS itself comes from wheels, since Debian has none.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
unset KCF_DATA KCF_MODEL_DIR

git clone --quiet "$root" src/kcf_ros
# These rosdep keys are the names of Debian's packages too.
mapfile -t packages < <(grep -oP '(?<=depend>)python3-[^<]+' src/kcf_ros/package.xml)
packages+=(python3-venv python3-colcon-ros python3-colcon-bash)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
fi

ros='^(ros-|cmake|cv-bridge|lark)'
grep -E "$ros" src/kcf_ros/tools/ros/jazzy.lock >ros.lock
PYTHON=/usr/bin/python3 bash src/kcf_ros/tools/make-venv.sh venv ros.lock --system-site-packages
touch venv/COLCON_IGNORE
PATH=$work/venv/bin:$PATH
# This machine may have more than a robot, so what pip alone provides is hidden.
python - <<'PYTHON'
import pathlib, sysconfig
hidden = ["av", "mavsdk", "mcap", "onnx", "onnxruntime", "pymavlink", "rosbags", "scipy"]
line = f"import sys; sys.modules.update(dict.fromkeys({hidden}))\n"
pathlib.Path(sysconfig.get_path("purelib"), "hidden.pth").write_text(line)
PYTHON

python -m colcon build --event-handlers console_direct-
set +u && source install/setup.bash && set -u
ln -s "$work"/install/kcf_ros/lib/kcf_ros/* venv/bin/
python src/kcf_ros/tools/demo.py
kcf track out/demo.mp4 --roi 66,206,67,67 --csv track.csv --video track.mp4
colcon_test() {
  python -m colcon test --event-handlers console_direct+ --return-code-on-test-failure --pytest-args "$@"
}
# Every test must load. Those that meet the libraries which differ on a robot are run as well.
colcon_test --collect-only -qq
colcon_test -q test/offline test/studio test/ros/test_images.py \
  test/ros/test_cameras.py::test_kcf_camera_reconnects_and_keeps_its_password
