"""Fits the package's Fast DDS profile to a node, and says what helps when images get lost."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from xml.etree import ElementTree

from pedseg_ros.support.paths import config_folder

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PROFILES = ("fastrtps.xml", "fastdds.xml")
_CHOSEN_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
_ENOUGH, _AMPLE = 4 * 2**20, 64 * 2**20  # bytes of socket buffer: for a KITTI pair, and for any
_SYSCTL = f"`sysctl -w net.core.rmem_max={_AMPLE}`"
_OVERLOADED = "the network or this computer is overloaded: send smaller or compressed images"


def socket_limit() -> int:
    """The largest receive buffer (bytes) that Linux gives a socket; 0 if a container hides it."""
    path = Path("/proc/sys/net/core/rmem_max")
    return int(path.read_text()) if path.exists() else 0


def fitted_profile(file: str, environment: Mapping[str, str], hears_camera: bool) -> str:
    """The text of a profile in config/, less whatever would overrule the user's `environment`.

    Shared memory holds what the *publisher* has set aside, which for a driver or a bag's player is
    less than one image. A socket's buffer is the subscriber's. So where Linux allows a large one,
    the node that `hears_camera` asks to be sent everything over UDP.
    """
    root = ElementTree.parse(config_folder() / file).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    (participant,), (reader,) = root.findall("participant"), root.findall("data_reader")
    (udp,) = root.findall("transport_descriptors/*[type='UDPv4']")
    if environment.get("ROS_LOCALHOST_ONLY") == "1":
        _add(udp, "interfaceWhiteList/address").text = "127.0.0.1"
    if environment.get(_CHOSEN_TRANSPORTS):
        root.remove(participant)
    elif hears_camera and socket_limit() >= _ENOUGH:
        _add(udp, "receiveBufferSize").text = str(min(socket_limit(), _AMPLE))
        # Asked of the participant, it would also publish everything over both transports.
        _add(reader, "unicastLocatorList/locator/udpv4")
    return ElementTree.tostring(root, encoding="unicode")


@contextmanager
def fitting(hears_camera: bool = False) -> Iterator[None]:
    """Create a process's first node in here. It then loads the package's profile as fitted."""
    if not (variable := _our_variable(os.environ)):
        yield
        return
    shipped = os.environ[variable]
    with NamedTemporaryFile("w", prefix="pedseg-", suffix=".xml") as file:
        print(fitted_profile(Path(shipped).name, os.environ, hears_camera), file=file, flush=True)
        os.environ[variable] = file.name
        try:
            yield
        finally:
            os.environ[variable] = shipped


def remedy(middleware: str, environment: Mapping[str, str]) -> str:
    """What lets large images through, for an RMW's identifier and a node's environment."""
    if "cyclone" in middleware:
        size = f'<SocketReceiveBufferSize min="{_AMPLE // 2**20}MiB"/>'
        return (
            f"Cyclone DDS needs larger buffers: run {_SYSCTL}, and start the nodes with "
            f"CYCLONEDDS_URI='<Internal>{size}</Internal>'"
        )
    if "fastrtps" not in middleware:
        return f"{middleware} needs larger buffers, or the publisher must be reliable"
    if chosen := environment.get(_CHOSEN_TRANSPORTS):
        return (
            f"{_CHOSEN_TRANSPORTS}={chosen} needs larger buffers: run {_SYSCTL}, do the same for "
            "net.core.rmem_default, and restart the nodes"
        )
    profile = config_folder() / "large_images.xml"
    for_publisher = f"start the publisher with {PROFILE_VARIABLES[0]}={profile}"
    if any(Path(environment.get(name, "")).name == profile.name for name in PROFILE_VARIABLES):
        return f"if the publisher has {profile.name} too, {_OVERLOADED}"
    if not _our_variable(environment):
        return (
            f"Fast DDS's buffers are too small in your profile: unset it here, or {for_publisher}"
        )
    if socket_limit() >= _AMPLE:
        return _OVERLOADED
    # Over UDP the publisher's shared memory is not used, until the nodes have its profile too.
    both = for_publisher.replace("the publisher", "both the publisher and the nodes", 1)
    other = for_publisher if socket_limit() < _ENOUGH else both
    return f"Fast DDS's buffers are too small: run {_SYSCTL} and restart the nodes, or {other}"


def _add(parent: ElementTree.Element, path: str) -> ElementTree.Element:
    for tag in path.split("/"):
        parent = ElementTree.SubElement(parent, tag)
    return parent


def _our_variable(environment: Mapping[str, str]) -> str:
    """The variable that names one of the nodes' profiles, if any does."""
    ours = [str(config_folder() / file) for file in PROFILES]
    return next((name for name in PROFILE_VARIABLES if environment.get(name) in ours), "")
