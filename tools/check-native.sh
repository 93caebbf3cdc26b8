#!/usr/bin/env bash
# Check the C loops: check-native.sh vectors | plain | sanitizers | aarch64
# aarch64 needs Debian or Ubuntu with gcc-aarch64-linux-gnu and qemu-user.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=$root/.venv/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra flags < <(sed -n 's/^ *"\(-[Of].*\)",$/\1/p' "$root/setup.py" | xargs)
include=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')

# build COMPILER FLAG...: a copy of the package, with its own extension, in $work.
build() {
  cp -r "$root/kcf_ros" "$work"
  rm -f "$work"/kcf_ros/core/*.so
  "$@" "${flags[@]}" -Wall -Werror -shared -fPIC "$root"/kcf_ros/core/native/*.c -lm \
    -o "$work/kcf_ros/core/_native.so"
}

# test_with COMMAND...: run the loops' tests on that copy.
test_with() {
  cd "$work"
  PYTHONPATH=$work "$@" -m pytest -q -p no:cacheprovider --capture=sys "$root/test/core/test_native.py"
}

# vectors COMPILER BYTES: every file of loops must have some at the processor's full width.
vectors() {
  for name in sample hog colour fft products match descriptor window thumbnail; do
    "$1" "${flags[@]}" -fopt-info-vec-optimized -c "$root/kcf_ros/core/native/$name.c" \
      -o /dev/null 2>"$work/report"
    count=$(grep "loop vectorized using $2 byte" "$work/report" | sort -u | wc -l)
    echo "$1: $name.c has $count loops on $2-byte vectors"
    [ "$count" -gt 0 ]
  done
}

# The distribution's own arm64 Python, unpacked into $work/arm without touching the system.
unpack_arm_python() {
  mkdir -p "$work"/{lists,cache/archives}/partial
  touch "$work/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o Dir::State::status="$work/status"
    -o Debug::NoLocking=1)
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends -y \
    libpython3-dev python3-numpy python3-pil python3-pytest python3-hypothesis
  for package in "$work"/cache/archives/*.deb; do dpkg-deb -x "$package" "$work/arm"; done
}

case ${1:-} in
vectors)
  vectors gcc 32
  vectors aarch64-linux-gnu-gcc 16
  ;;
plain)
  # Rounding differs between processors, so no scenario may hang on it.
  build gcc -I"$include" -DKCF_PLAIN -fno-tree-vectorize
  cd "$work"
  NPY_DISABLE_CPU_FEATURES="AVX2 FMA3" OPENCV_CPU_DISABLE=AVX2,FMA3 OPENBLAS_CORETYPE=Nehalem \
    PYTHONPATH=$work "$python" -m pytest -q -p no:cacheprovider "$root"/test/{core,engine}
  ;;
sanitizers)
  build gcc -I"$include" -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
  test_with env LD_PRELOAD="$(gcc -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0 \
    PYTHONMALLOC=malloc "$python"
  ;;
aarch64)
  unpack_arm_python
  arm=$work/arm
  libraries=$arm/usr/lib/aarch64-linux-gnu
  build aarch64-linux-gnu-gcc -I"$(echo "$arm"/usr/include/python3.*)" -idirafter "$arm/usr/include"
  test_with qemu-aarch64 -L "$arm" -E PYTHONHOME="$arm/usr" \
    -E LD_LIBRARY_PATH="$libraries:$libraries/blas:$libraries/lapack" "$arm/usr/bin/python3"
  ;;
*)
  echo "usage: $0 vectors | plain | sanitizers | aarch64" >&2
  exit 2
  ;;
esac
