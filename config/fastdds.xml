<?xml version="1.0" encoding="UTF-8"?>
<!-- fastrtps.xml as Fast DDS 3 spells it: for Kilted and later. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>pedseg_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>pedseg_udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="pedseg" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>pedseg_shared_memory</transport_id>
        <transport_id>pedseg_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A publisher keeps its last images for a subscriber that has died until this runs out,
           which by default takes 20 s. -->
      <builtin>
        <discovery_config>
          <leaseDuration>
            <sec>6</sec>
          </leaseDuration>
          <leaseAnnouncement>
            <sec>1</sec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A lost fragment is resent at the next heartbeat, which by default is 3 s away. -->
  <data_writer profile_name="pedseg_writer" is_default_profile="true">
    <times>
      <heartbeat_period>
        <sec>0</sec>
        <nanosec>100000000</nanosec>
      </heartbeat_period>
    </times>
    <historyMemoryPolicy>DYNAMIC</historyMemoryPolicy>
    <qos>
      <data_sharing>
        <kind>OFF</kind>
      </data_sharing>
    </qos>
  </data_writer>
  <data_reader profile_name="pedseg_reader" is_default_profile="true">
    <historyMemoryPolicy>DYNAMIC</historyMemoryPolicy>
    <qos>
      <data_sharing>
        <kind>OFF</kind>
      </data_sharing>
    </qos>
  </data_reader>
</profiles>
