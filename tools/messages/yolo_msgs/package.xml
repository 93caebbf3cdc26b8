<?xml version="1.0"?>
<package format="3">
  <name>yolo_msgs</name>
  <version>0.0.0</version>
  <description>For tests: the fields of that detector's messages which the tracker reads.</description>
  <maintainer email="maintainers@kcf-ros.invalid">The kcf_ros developers</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
