cmake_minimum_required(VERSION 3.20)
project(yolo_msgs)
include(../generate.cmake)
