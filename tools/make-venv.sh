#!/usr/bin/env bash
# Build a locked environment with a real ROS 2 in it: make-venv.sh FOLDER LOCK [VENV_OPTION]
set -euo pipefail
tools=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}
fail() { echo "error: $*" >&2; exit 1; }

[ "$(uname -sm)" = "Linux x86_64" ] || fail "ROS's wheels exist only for x86-64 Linux, and this is" \
  "$(uname -sm). Install ROS 2 and use colcon (see the README), or 'pip install \".[opencv]\"' for the kcf command."
for compiler in "${CC:-cc}" "${CXX:-c++}"; do
  command -v "$compiler" >/dev/null || fail "no compiler '$compiler'. Run: sudo apt install build-essential"
done
"$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' ||
  fail "the locked NumPy needs Python 3.10 to 3.12. Name one: make PYTHON=python3.12"
"$python" -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
  2>/dev/null || fail "Python lacks venv or its headers. Run: sudo apt install python3-venv python3-dev"

"$python" -m venv --clear "${@:3}" "$1"
venv=$(cd "$1" && pwd)
echo "Installing $2 into $1"
"$venv/bin/pip" install --quiet uv==0.13.15
"$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --no-deps -r "$2"

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
export PATH="$venv/bin:$PATH" AMENT_PREFIX_PATH="$venv"
for package in vision_msgs tf2_msgs yolo_msgs ultralytics_ros; do
  echo "Generating $package"
  {
    cmake -S "$tools/messages/$package" -B "$build/$package" -DCMAKE_PREFIX_PATH="$venv" \
      -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$venv/bin/python" -DBUILD_TESTING=OFF &&
      cmake --build "$build/$package" --parallel "$(nproc)" --target install
  } >"$build/log" 2>&1 || { tail -n 40 "$build/log"; fail "$package did not build"; }
done
