cmake_minimum_required(VERSION 3.20)
project(ultralytics_ros)
set(other_packages vision_msgs)
include(../generate.cmake)
