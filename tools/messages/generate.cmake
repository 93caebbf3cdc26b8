foreach(package ament_cmake rosidl_default_generators builtin_interfaces std_msgs geometry_msgs
        ${other_packages})
  find_package(${package} REQUIRED)
endforeach()

# The wheels name the Python include folder of the machine that built them.
foreach(package builtin_interfaces std_msgs geometry_msgs)
  set_property(TARGET ${package}::${package}__rosidl_generator_py
               PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} 
                           DEPENDENCIES std_msgs geometry_msgs ${other_packages})
ament_package()
