from glob import glob

from setuptools import Extension, find_packages, setup

# No -march=native and no -ffast-math: the build must run on other processors, and importing it
# must not change the process's floating-point mode.
NATIVE_FLAGS = [
    "-O3",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-wrapv",
    "-fopenmp-simd",
    "-fvisibility=hidden",
]

setup(
    name="kcf_ros",
    version="0.5.0",
    description="A fast correlation-filter tracker for ROS 2 and for video files",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["kcf_ros*"]),
    py_modules=["kcf_ros_main"],
    package_data={"kcf_ros": ["py.typed", "core/*.pyi", "weights.json", "ros/*.xml"]},
    ext_modules=[
        Extension(
            "kcf_ros.core._native",
            sorted(glob("kcf_ros/core/native/*.c")),
            depends=["kcf_ros/core/native/loops.h"],
            extra_compile_args=NATIVE_FLAGS,
            libraries=["m"],
        )
    ],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/kcf_ros"]),
        ("share/kcf_ros", ["package.xml"]),
        ("share/kcf_ros/launch", glob("launch/*.py")),
        ("share/kcf_ros/config", glob("config/*")),
    ],
    # No OpenCV: its packages overwrite each other. No Matplotlib: it may ask for a newer NumPy
    # than the user's OpenCV was built for.
    install_requires=["av>=14.2", "numpy>=1.21", "pillow>=9.0", "pyyaml>=6.0", "tqdm>=4.57"],
    extras_require={
        "assisted": ["onnxruntime>=1.16"],
        "bags": ["mcap>=1.2", "rosbags>=0.11.7"],
        "mavlink": ["pymavlink", "pyserial"],
        "opencv": ["opencv-python-headless>=4.5.4"],
        "plot": ["matplotlib>=3.5"],
        "test": ["pytest", "hypothesis"],
    },
    entry_points={
        "console_scripts": [
            "kcf = kcf_ros_main:kcf",
            "kcf_brake = kcf_ros_main:brake",
            "kcf_camera = kcf_ros_main:camera",
            "kcf_demo = kcf_ros_main:demo",
            "kcf_follow = kcf_ros_main:follow",
            "kcf_mavlink = kcf_ros_main:mavlink",
            "kcf_tracker = kcf_ros_main:tracker",
        ]
    },
)
