# This workflow has not been run yet.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.14", ros: jazzy}
          - {python: "3.14", ros: kilted}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a test opens the models of an earlier release
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make test ROS_WHEELS=${{ matrix.ros }}

  ros:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        ros: [humble, jazzy, kilted]
    container:
      image: ros:${{ matrix.ros }}-ros-base
      # The two-host test makes network namespaces.
      options: --shm-size=1g --cap-add=SYS_ADMIN --cap-add=NET_ADMIN --security-opt apparmor=unconfined
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install the system's packages
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update
          apt-get install -y make iproute2 python3-venv
          rosdep update --rosdistro ${{ matrix.ros }}
          rosdep install -y --from-paths . --rosdistro ${{ matrix.ros }} --skip-keys rviz2
      - name: Build, then run every test
        run: |
          source /opt/ros/${{ matrix.ros }}/setup.bash
          make setup
          test "$(.venv/bin/python -c 'import numpy; print(numpy.__version__)')" \
            = "$(python3 -c 'import numpy; print(numpy.__version__)')"
          .venv/bin/python -m colcon build --symlink-install
          source install/setup.bash
          make test
