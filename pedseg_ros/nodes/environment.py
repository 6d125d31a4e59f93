"""What a process must settle before ROS and NumPy are loaded."""

import ctypes
import os
import platform
import secrets
from collections.abc import Mapping
from pathlib import Path

from pedseg_ros.paths import config_folder

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "CYCLONEDDS_URI")


def node_environment(current: Mapping[str, str]) -> dict[str, str]:
    """What to add to `current` for a node. Whatever the user has set stays."""
    added = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    own_profile = any(current.get(name) for name in PROFILE_VARIABLES)
    if not own_profile and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        # Kilted's Fast DDS 3 reads the first name, and the 2.x of earlier releases the second.
        added |= dict.fromkeys(PROFILE_VARIABLES, str(config_folder() / "fastdds.xml"))
    return {name: value for name, value in added.items() if not current.get(name)}


def keep_freed_memory() -> None:
    """Have glibc reuse image-sized blocks. Mapping each afresh costs a fifth of the nodes' time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def isolate(log_folder: Path) -> None:
    """Keep this process and its children on this machine, in a ROS domain that is not in use."""
    usual = os.environ.get("ROS_DOMAIN_ID")
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    # These domains' ports lie above the range that Linux hands out by itself.
    domains = [str(domain) for domain in range(215, 233) if str(domain) != usual]
    os.environ.update(
        ROS_DOMAIN_ID=secrets.choice(domains),
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_LOG_DIR=str(log_folder),
    )


def private_namespace() -> str:
    """A namespace that nobody else uses, should two runs draw the same domain."""
    return f"/pedseg_{secrets.token_hex(4)}"
