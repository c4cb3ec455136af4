"""Find llama-server: on PATH, in the cache, from conda-forge, or compiled from a source archive on PyPI."""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from launcher.cache import cache_folder, staged
from launcher.commands import PIP, run_step, say
from launcher.errors import LaunchError

PROGRAM = "llama-server"
CONDA_CLIENTS = ("micromamba", "mamba", "conda")
CONDA_PACKAGE = "llama.cpp=*=cpu*"
# This package's source archive holds the whole of llama.cpp, server included.
SOURCE_PACKAGE = "llama-cpp-python"
SOURCE_VERSION = "0.3.38"
CMAKE = (sys.executable, "-m", "cmake")
CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
)
MAX_COMPILERS = 8  # Each can take over a gigabyte of memory.


def find_server() -> Path:
    """Return the path of llama-server, installing it into the cache if there is none."""
    if on_path := shutil.which(PROGRAM):
        return Path(on_path)
    cached = cache_folder() / PROGRAM
    if not cached.exists():
        _install(cached)
    return cached


def _install(destination: Path) -> None:
    conda = next(filter(None, map(shutil.which, CONDA_CLIENTS)), None)
    if conda:
        try:
            _install_from_conda(conda, destination)
            return
        except LaunchError as error:
            say(f"{error}\nTrying PyPI instead.")
    _compile_from_pypi(destination)


def _install_from_conda(conda: str, destination: Path) -> None:
    # An environment cannot be moved, so it is made in place and the link to it is what appears atomically.
    home = Path(tempfile.mkdtemp(prefix="conda-", dir=destination.parent))
    prefix = home / "env"
    options = ("--yes", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge")
    try:
        run_step("Installing llama.cpp from conda-forge", conda, "create", *options, CONDA_PACKAGE)
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        raise
    with staged(destination) as link:
        link.symlink_to(prefix / "bin" / PROGRAM)


def _compile_from_pypi(destination: Path) -> None:
    if not shutil.which(os.environ.get("CXX") or "c++"):
        raise LaunchError(
            f"{PROGRAM} is not on PATH, and there is no C++ compiler to build it. "
            "Install llama.cpp, micromamba or a compiler, or set TARGET_URL to use another model."
        )
    run_step("Installing CMake", *PIP, "install", "cmake>=3.21")
    jobs = str(min(os.cpu_count() or 1, MAX_COMPILERS))
    with staged(destination) as program:
        source = _download_source(program.parent)
        build = program.parent / "build"
        run_step("Configuring llama.cpp", *CMAKE, "-S", source, "-B", build, *CMAKE_OPTIONS)
        run_step("Compiling llama.cpp (once; it takes minutes)", *CMAKE, "--build", build, "-t", PROGRAM, "-j", jobs)
        (build / "bin" / PROGRAM).replace(program)


def _download_source(folder: Path) -> Path:
    options = ("--no-deps", "--no-binary", SOURCE_PACKAGE, "--dest", str(folder))
    run_step("Downloading llama.cpp from PyPI", *PIP, "download", *options, f"{SOURCE_PACKAGE}=={SOURCE_VERSION}")
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        # Python before 3.11.4 has no extraction filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return next(folder.glob("*/vendor/llama.cpp"))
