<?xml version="1.0"?>
<package format="3">
  <name>vision_msgs</name>
  <version>4.1.1</version>
  <description>The 2-D detection types of vision_msgs, for machines without ROS: PyPI has no wheel.</description>
  <maintainer email="maintainers@kcf-ros.invalid">The kcf_ros developers</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
