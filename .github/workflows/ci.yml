name: CI
on: [push, pull_request]

jobs:
  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    runs-on: ubuntu-latest
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size 512m
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/kcf_ros
      - name: Install
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update
          apt-get install -y xvfb
          rosdep update
          rosdep install --from-paths src --ignore-src -y
      - name: Build and test
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
          colcon test --event-handlers console_direct+ --return-code-on-test-failure

  without-ros:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y python3-venv python3-dev python3-tk xvfb
      - run: make test demo
      - run: tools/check-native.sh sanitizers
