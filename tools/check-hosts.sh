#!/usr/bin/env bash
# Run the demo with its camera on another "host": two new network namespaces, each with its own
# /dev/shm, joined only to each other. Needs iproute2, and root or unprivileged user namespaces.
set -euo pipefail
bin=$(cd "$(dirname "$0")/../.venv/bin" && pwd)

# on ADDRESS DEVICE: bring this side up, with as little shared memory as a container has.
on() {
  mount -t tmpfs -o size=64m tmpfs /dev/shm
  ip link set lo up
  until ip address add "$1/24" dev "$2" 2>/dev/null; do sleep 0.1; done
  ip link set "$2" up
  ip route add default dev "$2"
}

case ${1:-} in
"")
  exec unshare --map-root-user --net --mount --uts "$0" tracker
  ;;
camera)
  on 192.0.2.2 camera
  sleep 1
  exec "$bin/kcf_camera" --ros-args -p paused:=true -p loop:=false
  ;;
tracker)
  cd "$(mktemp -d)"
  trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$PWD"' EXIT
  unset ROS_AUTOMATIC_DISCOVERY_RANGE ROS_LOCALHOST_ONLY
  export FASTRTPS_DEFAULT_PROFILES_FILE=$bin/../../kcf_ros/ros/fastdds.xml
  unshare --net --mount "$bin/../../tools/check-hosts.sh" camera &
  until [ "$(readlink /proc/$!/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.1; done
  ip link add tracker type veth peer name camera netns $!
  on 192.0.2.1 tracker
  "$bin/kcf_tracker" &
  "$bin/kcf_demo" | tail -n 1 | tee summary
  [ "$(cut -d ' ' -f 1 summary)" -ge 200 ]
  ;;
esac
