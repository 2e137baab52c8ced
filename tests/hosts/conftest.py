import fcntl
import os
import socket
import struct
from pathlib import Path

import pytest

from tests.hosts.programs import Claude, Codex, OpenCode
from tests.world import FULL_UPSTREAM, Port, cli, documented_host

MODULES = os.environ.get("HOST_NODE_MODULES")
PROGRAMS = {"claude": Claude, "codex": Codex, "opencode": OpenCode}
GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 1  # netdevice(7)


@pytest.fixture(scope="session")
def modules():
    """Where the programs are. They run only where no interface but loopback is up."""
    if not MODULES:
        pytest.skip("needs the real programs in a network namespace, as in `nox -s hosts`")
    with socket.socket() as control:

        def flags(name, request=GET_FLAGS, value=0):
            return struct.unpack(
                "16sH22x", fcntl.ioctl(control, request, struct.pack("16sH22x", name.encode(), value))
            )[1]

        if others := [name for _, name in socket.if_nameindex() if name != "lo" and flags(name) & UP]:
            pytest.skip(f"needs a network namespace with loopback alone, and {others[0]} is up")
        if not flags("lo") & UP:
            flags("lo", SET_FLAGS, flags("lo") | UP)
    return Path(MODULES)


@pytest.fixture
def start(modules, tmp_path_factory):
    programs = []

    def start(host):
        programs.append(PROGRAMS[host](modules, tmp_path_factory.mktemp("home")))
        return programs[-1]

    yield start
    for program in programs:
        program.model.close()


@pytest.fixture(scope="session")
def started_port(modules, built_once, request):
    """What `init` makes of the real upstream, or else of the corpus, which lacks only the scripts."""
    upstream = ["--upstream", FULL_UPSTREAM, "--rev", "195d935"] if FULL_UPSTREAM else None
    upstream = upstream or ["--upstream", request.getfixturevalue("corpus")]

    def started_port(host):
        def build(folder):
            (example := folder / "opencode.yaml").write_text(documented_host())
            ran = cli(
                "init",
                folder / "my port",
                "--host",
                example if host == "opencode" else host,
                *upstream,
                "--format",
                "json",
            )
            assert ran.status == 0, ran.out + ran.err
            (folder / "install.txt").write_text("\n".join(ran.json["install"]))

        port = Port(built_once(f"{host}-port", build) / "my port")
        port.settings["output"] = "vendor/port"
        return port

    return started_port
