"""The order and the size of the folders, as docs/developers/architecture.md gives them."""
import re
from collections import Counter
from posixpath import dirname

import pytest
from support import ROOT

# A file may include from its own folder and from earlier ones. "." is a folder's top level, and "*"
# the folders of the jobs. Jobs may not include each other.
ORDER = {
    "": "core io app",
    "core": "base device parallel sparse solvers elements *",
    "core/anderson": ". cuda",
    "core/sparse": "rows csr layouts",
    "core/pet": "scanner image data models tracing corrections sensitivity streams motion photons "
                "scatter normalisation simulation kinetics system solvers",
    "io": "files tables hdf5 deck pictures matrices *",
    "io/pet": "common images pictures motion dicom interfile matrices events siemens castor "
              "petsird gate scanners .",
    "app": "run solvers bench jobs commands .",
    "app/jobs": "* .",
    "app/jobs/pet": "settings files scan motion inputs sources outputs bench .",
}
JOBS = {folder.name: folder.name for folder in (ROOT / "app/jobs").iterdir() if folder.is_dir()}
JOBS["systems"] = "solve"

# The one file that knows every job.
TABLE = "app/jobs/table.cpp"

# A layer's own libraries, which the others reach only through it.
NOT_IN = {"core": r"hdf5\.h|H5|toml|CLI/|cairo|nifti|nlohmann|iostream|fstream",
          "io": r"Kokkos|mpi\.h", "app": r"Kokkos|mpi\.h"}

MOST_FILES = 32


def place(name):
    """The rank and the name of each folder on the way to a file, or None if one has no rank."""
    found, parent = [], ""
    for part in [*name.split("/")[:-1], "."]:
        ranks = {folder: rank for rank, folder in enumerate(ORDER.get(parent, ".").split())}
        rank = ranks.get(part, ranks.get("*") if part in JOBS else None)
        if rank is None:
            return None
        found.append((rank, part))
        parent = f"{parent}/{part}".lstrip("/")
    return found


def job_of(name):
    return next((JOBS[part] for part in name.split("/")[1:-1] if part in JOBS), None)


def objection(name, header):
    layer, other = name.split("/")[0], header.split("/")[0]
    if other == "tests":
        return "the program may not use its tests"
    if other not in NOT_IN:
        return f"{layer} may not use this library" if re.match(NOT_IN[layer], header) else None
    if not place(name) or not place(header):
        return "a folder is not in the order"
    if job_of(header) not in (None, job_of(name)) and name != TABLE:
        return "jobs may not use each other" if job_of(name) else "shared code may not use a job"
    for (rank, folder), (its_rank, its_folder) in zip(place(name), place(header)):
        if folder != its_folder:
            return None if its_rank < rank else f"{dirname(name)} may not use {dirname(header)}"
    return None


def faults(includes):
    """Libraries count however they are reached. A project's header answers for its own includes."""
    def libraries(name, seen):
        for header in set(includes.get(name, ())) - seen:
            seen.add(header)
            yield from libraries(header, seen) if header in includes else [header]

    return sorted({f"{name} -> {header}: {objection(name, header)}" for name in includes
                   for header in {*includes[name], *libraries(name, set())}
                   if objection(name, header)})


def sources(*folders):
    return {str(file.relative_to(ROOT)): file.read_text() for folder in folders
            for file in (ROOT / folder).rglob("*") if file.suffix in (".cpp", ".hpp", ".py")}


def reads_the_deck(text):
    code = re.sub(r'//.*|"(?:\\.|[^"\\\n])*"', "", text)
    return bool(re.search(r"\b(Deck|deck_?)\b", code))


def test_every_folder_is_in_the_order():
    assert sorted({dirname(name) for name in sources(*NOT_IN) if not place(name)}) == []


def test_the_tree_keeps_its_direction():
    texts = sources(*NOT_IN)
    assert TABLE in texts and "pet" in JOBS
    for name, text in texts.items():
        for header in re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.M):
            if name != TABLE:
                assert header in texts, f"{name}: name {header} from the project's root"
    found = faults({name: re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.M)
                    for name, text in texts.items()})
    assert not found, "\n".join(found)


def test_no_folder_is_crowded():
    sizes = Counter(map(dirname, sources(*NOT_IN, "tests")))
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_only_its_settings_read_the_deck_of_pet():
    readers = [name for name, text in sources("app/jobs/pet").items() if reads_the_deck(text)]
    assert {dirname(name) for name in readers} == {"app/jobs/pet/settings"}, readers


@pytest.mark.parametrize("chain, words", [
    (["core/pet/data/a.cpp", "io/deck/deck.hpp"], "core/pet/data may not use io/deck"),
    (["core/base/a.cpp", "app/run/job.hpp"], "core/base may not use app/run"),
    (["io/files/a.cpp", "app/run/job.hpp"], "io/files may not use app/run"),
    (["io/hdf5/a.cpp", "core/device/b.hpp", "Kokkos_Core.hpp"], "io may not use this library"),
    (["app/run/a.cpp", "tests/unit/b.hpp"], "its tests"),
    (["core/device/a.cpp", "core/parallel/b.hpp"], "may not use core/parallel"),
    (["core/sparse/rows/a.cpp", "core/sparse/csr/b.hpp"], "may not use core/sparse/csr"),
    (["core/pet/data/a.cpp", "core/pet/system/b.hpp"], "may not use core/pet/system"),
    (["io/pet/events/a.cpp", "io/pet/b.hpp"], "may not use io/pet"),
    (["io/pet/images/a.cpp", "io/pet/events/b.hpp"], "may not use io/pet/events"),
    (["app/jobs/pet/settings/a.cpp", "app/jobs/pet/b.hpp"], "may not use app/jobs/pet"),
    (["app/jobs/nas/a.cpp", "app/commands/b.hpp"], "may not use app/commands"),
    (["core/anderson/a.cpp", "core/pet/data/b.hpp"], "each other"),
    (["app/jobs/pet/a.cpp", "io/systems/b.hpp"], "each other"),
    (["app/commands/info.cpp", "app/jobs/pet/b.hpp"], "shared code"),
    (["app/commands/convert.cpp", "io/pet/b.hpp"], "shared code"),
    (["io/hdf5/a.cpp", "core/pet/scanner/b.hpp"], "shared code"),
    (["core/utils/a.cpp", "core/base/b.hpp"], "not in the order"),
    (["core/pet/a.cpp", "core/base/b.hpp"], "not in the order"),
    (["core/nas/more/a.cpp", "core/base/b.hpp"], "not in the order"),
])
def test_each_wrong_direction_is_noticed(chain, words):
    found = faults({name: [header] for name, header in zip(chain, chain[1:])})
    assert len(found) == 1 and words in found[0]


def test_each_way_to_the_deck_is_noticed():
    for code in ("void f(const io::Deck& d);", 'deck.has("a")', 'f("//", context_.deck)'):
        assert reads_the_deck(code)
    assert not reads_the_deck('f(context.resolved, "the deck");  // Not the deck.')
