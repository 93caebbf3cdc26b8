#!/usr/bin/env bash
# Install the last commit with pip, without ROS, and test it from outside the checkout:
#   check-install.sh wheel|sdist|git PYTHON [REQUIREMENT...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
form=$1 python=$2
shift 2
uv=$root/.venv/bin/uv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$root" source
package=git+file://$work/source
if [ "$form" != git ]; then
  "$uv" build --quiet "--$form" --python "$python" --out-dir built source
  package=file://$(echo "$work"/built/kcf_ros-*)
fi
"$uv" venv --quiet --python "$python" venv
"$uv" pip install --quiet --python venv/bin/python "kcf_ros[bags] @ $package" pytest hypothesis "$@"
venv/bin/python -c 'import sys, numpy, cv2; print(sys.version, numpy.__version__, cv2.__version__)'
venv/bin/kcf track scene --roi 66,206,67,67 --csv track.csv --video track.mp4
venv/bin/pytest -q source/test/core source/test/offline source/test/studio
