"""Lets pip build the module with CMake (PEP 517).

It needs no package beyond Python's own, so `pip install .` works on a cluster without a network.
CMAKE_ARGS is passed to CMake.
"""

import base64
import hashlib
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

SOURCES = (
    "CMakeLists.txt",
    "README.md",
    "pyproject.toml",
    "cl",
    "cmake",
    "host",
    "io",
    "partition",
)


def _version() -> str:
    """CMakeLists.txt states it for everything."""
    return str(
        re.findall(r"project\(nearside VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
    )


def _metadata() -> str:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {_version()}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {each}" for each in project["dependencies"]),
    ]
    return "\n".join(lines) + "\n"


def _cmake(*arguments: object) -> None:
    subprocess.run(["cmake", *map(str, arguments)], check=True)


def _install_module(folder: Path, build: Path) -> None:
    """Builds in `build`, and leaves the package in `folder`."""
    options = [
        "-DNEARSIDE_PYTHON=ON",
        "-DNEARSIDE_PYTHON_FOLDER=.",
        "-DNEARSIDE_PROGRAM=OFF",
        "-DNEARSIDE_TESTS=OFF",
        f"-DPython_EXECUTABLE={sys.executable}",
        *shlex.split(os.environ.get("CMAKE_ARGS", "")),
    ]
    cores = len(os.sched_getaffinity(0))
    _cmake("-S", ".", "-B", build, *options)
    _cmake("--build", build, "--target", "nearside-python", "--parallel", cores)
    _cmake("--install", build, "--component", "python", "--strip", "--prefix", folder)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Tells pip the dependencies before anything is compiled."""
    folder = Path(metadata_directory, f"nearside-{_version()}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(_metadata())
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Writes a wheel, which needs this system's libraries, and returns its name."""
    stem = f"nearside-{_version()}"
    tag = "cp311-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "wheel")
        _install_module(folder, Path(scratch, "build"))
        files = {f"nearside/{file.name}": file.read_bytes() for file in folder.glob("nearside/*")}
    files[f"{stem}.dist-info/METADATA"] = _metadata().encode()
    files[f"{stem}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: nearside\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = ""
    name = f"{stem}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record += f"{path},sha256={digest},{len(data)}\n"
        wheel.writestr(f"{stem}.dist-info/RECORD", f"{record}{stem}.dist-info/RECORD,,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Writes an archive of what a wheel is built from, and returns its name."""
    stem = f"nearside-{_version()}"
    archive = Path(sdist_directory, f"{stem}.tar.gz")
    with tarfile.open(archive, "w:gz") as tar, tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "PKG-INFO").write_text(_metadata())
        for source in (*map(Path, SOURCES), Path(scratch, "PKG-INFO")):
            tar.add(source, f"{stem}/{source.name}")
    return archive.name
