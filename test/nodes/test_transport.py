"""The DDS profile that a node loads, and the advice when images get lost."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from pedseg_ros.nodes.support import transport
from pedseg_ros.nodes.support.environment import node_environment
from pedseg_ros.nodes.support.transport import fitted_profile, remedy

FILES = pytest.mark.parametrize("file", ["fastrtps.xml", "fastdds.xml"])
STOCK, NEWER = 212992, 4 * 2**20  # Linux's limits on a socket's buffer


@pytest.fixture
def limit(monkeypatch):
    return lambda size: monkeypatch.setattr(transport, "socket_limit", lambda: size)


def profile(file, hears_camera=True, **environment):
    return ElementTree.fromstring(fitted_profile(file, environment, hears_camera))


@FILES
def test_the_users_transports_hold(file):
    fitted = profile(file, FASTDDS_BUILTIN_TRANSPORTS="LARGE_DATA")
    assert fitted.find("participant") is None
    assert fitted.find("data_writer/times") is not None


@FILES
def test_localhost_only_is_not_undone(file):
    fitted = profile(file, ROS_LOCALHOST_ONLY="1")
    (udp,) = fitted.findall("transport_descriptors/*[type='UDPv4']")
    assert udp.findtext("interfaceWhiteList/address") == "127.0.0.1"


@FILES
@pytest.mark.parametrize(
    ("size", "hears_camera", "by_udp"), [(STOCK, 1, False), (NEWER, 1, True), (NEWER, 0, False)]
)
def test_the_camera_comes_by_udp_where_a_socket_can_hold_it(
    file, size, hears_camera, by_udp, limit
):
    limit(size)
    fitted = profile(file, hears_camera)
    assert (fitted.find("data_reader/unicastLocatorList") is not None) == by_udp
    assert fitted.find(".//defaultUnicastLocatorList") is None  # it would send everything twice
    assert fitted.findtext(".//receiveBufferSize") == (str(size) if by_udp else None)


def test_the_advice_never_names_what_is_in_use_already(limit):
    ours = node_environment({})
    limit(STOCK)
    named = Path(remedy("rmw_fastrtps_cpp", ours).rpartition("_PROFILES_FILE=")[2])
    assert int(ElementTree.parse(named).findtext(".//{*}segment_size")) > 4 * 1920 * 1200 * 7
    limit(NEWER)  # the publisher's shared memory is not used then
    assert "rmem_max" in remedy("rmw_fastrtps_cpp", ours)
    assert "both the publisher and the nodes" in remedy("rmw_fastrtps_cpp", ours)
    followed = node_environment({}) | {"FASTRTPS_DEFAULT_PROFILES_FILE": str(named)}
    assert "PROFILES_FILE" not in remedy("rmw_fastrtps_cpp", followed)
    limit(2**26)
    assert "rmem_max" not in remedy("rmw_fastrtps_cpp", ours)


@pytest.mark.parametrize(
    ("middleware", "words"), [("rmw_cyclonedds_cpp", "CYCLONEDDS_URI"), ("rmw_zenoh_cpp", "zenoh")]
)
def test_the_advice_is_for_the_middleware_in_use(middleware, words):
    advice = remedy(middleware, node_environment({}))
    assert words in advice and "fast" not in advice.lower()
