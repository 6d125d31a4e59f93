<?xml version="1.0" encoding="UTF-8"?>
<!-- For Fast DDS 2, as in Jazzy.
     Fast DDS's default shared-memory segment is smaller than one image, so best-effort images get
     lost and reliable ones are resent. The profile matters in the process that publishes. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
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
  <!-- A lost fragment is resent at the next heartbeat, which by default is 3 s away.
       Queues fill while a neighbour restarts; DYNAMIC gives that memory back afterwards. It counts
       only with RMW_FASTRTPS_USE_QOS_FROM_XML=1, which the nodes set. -->
  <data_writer profile_name="pedseg_writer" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>100000000</nanosec>
      </heartbeatPeriod>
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
