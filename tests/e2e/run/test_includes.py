"""The direction of includes, as docs/architecture.md gives it."""
import re
from pathlib import PurePosixPath

import pytest
from support import ROOT

LAYERS = ["core", "io", "app"]
JOBS = {folder.name for folder in (ROOT / "app/jobs").glob("*/") if folder.is_dir()}

# The one file that knows every job.
TABLE = "app/jobs/table.cpp"

# PET's file formats are in io itself, and these commands describe and convert them. So both know
# the data types of core/pet, but nothing of the job.
PET_FILE_COMMANDS = {"info", "convert", "describe", "event_geometry"}

# A layer's own libraries, which the others reach only through it.
NOT_IN = {"core": r"hdf5\.h|H5|toml|CLI/|png\.h|nifti|nlohmann|iostream|fstream",
          "io": r"Kokkos|mpi\.h", "app": r"Kokkos|mpi\.h"}


def job_of(name):
    parts = PurePosixPath(name).parts
    return next((part for part in parts[1:-1] if part in JOBS), None)


def may_know_pet_data(name):
    path = PurePosixPath(name)
    return str(path.parent) == "io" or (str(path.parent) == "app"
                                        and path.stem in PET_FILE_COMMANDS)


def objection(name, header):
    layer, other = name.split("/")[0], header.split("/")[0]
    if other == "tests":
        return "the program may not use its tests"
    if other not in LAYERS:
        return f"{layer} may not use this library" if re.match(NOT_IN[layer], header) else None
    if LAYERS.index(other) > LAYERS.index(layer):
        return f"{layer} may not use {other}"
    if job_of(header) in (None, job_of(name)) or name == TABLE:
        return None
    if job_of(name):
        return "jobs may not use each other"
    if header.startswith("core/pet/") and may_know_pet_data(name):
        return None
    return "shared code may not include a job"


def faults(includes):
    """Libraries count however they are reached. A project's header answers for its own includes."""
    def libraries(name, seen):
        for header in set(includes.get(name, ())) - seen:
            seen.add(header)
            yield from libraries(header, seen) if header in includes else [header]

    return sorted({f"{name} -> {header}: {objection(name, header)}" for name in includes
                   for header in {*includes[name], *libraries(name, set())}
                   if objection(name, header)})


def test_the_tree_keeps_its_direction():
    texts = {str(file.relative_to(ROOT)): file.read_text()
             for layer in LAYERS for file in (ROOT / layer).rglob("*.[ch]pp")}
    assert TABLE in texts and "pet" in JOBS
    for name, text in texts.items():
        for header in re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.M):
            if name != TABLE:
                assert header in texts, f"{name}: name {header} from the project's root"
    assert faults({name: re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.M)
                   for name, text in texts.items()}) == []


@pytest.mark.parametrize("chain, words", [
    (["core/pet/a.cpp", "io/deck/deck.hpp"], "core may not use io"),
    (["core/base/a.cpp", "app/run/job.hpp"], "core may not use app"),
    (["io/a.cpp", "app/run/job.hpp"], "io may not use app"),
    (["io/a.cpp", "core/device/b.hpp", "Kokkos_Core.hpp"], "io may not use this library"),
    (["core/anderson/a.cpp", "core/pet/b.hpp"], "each other"),
    (["app/jobs/pet/a.cpp", "io/anderson/b.hpp"], "each other"),
    (["app/commands/info.cpp", "app/jobs/pet/b.hpp"], "shared code"),
    (["app/run/run.cpp", "core/pet/b.hpp"], "shared code"),
    (["core/sparse/a.cpp", "core/pet/b.hpp"], "shared code"),
])
def test_each_wrong_direction_is_noticed(chain, words):
    found = faults({name: [header] for name, header in zip(chain, chain[1:])})
    assert len(found) == 1 and words in found[0]
