<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml without UDP, for when ROS is confined to one host and adds its own. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <segment_size>26000000</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="kcf_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
