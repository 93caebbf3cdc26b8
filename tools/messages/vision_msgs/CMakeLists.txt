cmake_minimum_required(VERSION 3.20)
project(vision_msgs)
include(../generate.cmake)
