"""Follows a page of the manual, as docs/developers/testing.md describes."""
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from support import BINARY, DATA, ROOT, environment, mpirun, write_deck

PAGES = sorted(str(page.relative_to(ROOT))
               for page in [ROOT / "README.md", *ROOT.glob("docs/*/*.md")])

# Its commands are for .ci/run or tests/release.
BUILDS = re.compile(r"cmake|sudo ")

# For a command that has the first word, the stand-in for recko adds the others.
SMALLER = {
    "anderson/demo.toml": "--set box.points=4,6 --set potential.waves=200",
    "mobility-edge.toml": "--set box.points=6,8 --set box.length= --set ensemble.realisations=20",
    "microwave/head.toml": "--set head.cells=8 --set head.data_cells=10",
    "fresnel.toml": "--set solver.iterations=16",
    "velo.toml": "--set generator.events=10",
    "barrel.toml": "--set generator.events=4",
    "machine": "--cases launch",
    "selftest": "nas"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def shipped(name):
    return ROOT / "inputs" / (name if "/" in name else f"pet/{name}")


def is_part(part, whole):
    return all(is_part(value, whole.get(key, {})) if isinstance(value, dict)
               else whole.get(key) == value for key, value in part.items())


def commands_for(block, script):
    """Checks or saves a block of TOML or Python, and gives the commands that it needs."""
    first, text = block.split("\n", 1)
    how, name = re.fullmatch(r"# (From |Add to |)(\S+)", first).groups()
    if how == "From ":
        assert is_part(tomllib.loads(text), tomllib.loads(shipped(name).read_text())), name
        return "" if name in script else f"recko run {name}\n"
    if how == "Add to ":
        deck = tomllib.loads(shipped(name).read_text())
        for section, keys in tomllib.loads(text).items():
            deck[section] = deck.get(section, {}) | keys
        added = f"added-{len(list(Path().glob('added-*')))}.toml"
        write_deck(added, deck.pop("job"), deck)
        return f"recko run {added}\n"
    assert name in script, f"no command runs {name}"
    if shipped(name).exists():
        assert text == shipped(name).read_text(), name
    else:
        Path(name).write_text(text)
    return ""


def write_stand_ins():
    """The first try of a batch job loses its log, so that it must stop and requeue itself."""
    cases = "".join(f'  *{word}*) set -- "$@" {more} ;;\n' for word, more in SMALLER.items())
    launcher, *options = mpirun(1)[:-2]
    programs = {
        "recko": f'case "$*" in\n{cases}esac\nexec "{BINARY}" "$@"',
        "python3": f'exec "{sys.executable}" "$@"',
        "mpirun": f'OMP_NUM_THREADS=1 exec "{shutil.which(launcher)}" '
                  f'{" ".join(options).replace("--bind-to none", "")} "$@"',
        "srun": 'shift 2; [[ -f requeued ]] || { "$@" | head -n 1; exit ${PIPESTATUS[0]}; }\n'
                'exec "$@"',
        "scontrol": '[[ $1 == requeue ]] && touch requeued',
        "sbatch": 'export SLURM_CPUS_PER_TASK=2 SLURM_JOB_ID=1\n'
                  'bash "$@" && [[ -f requeued ]] && bash "$@"'}
    Path("bin").mkdir()
    for name, text in programs.items():
        Path("bin", name).write_text(f"#!/bin/bash\n{text}\n")
        Path("bin", name).chmod(0o755)
    return Path("bin").absolute()


def follow(page):
    """Ends in the folder that the page works in. Returns all that its commands printed."""
    path = f"{write_stand_ins()}:{os.environ['PATH']}"
    shutil.copytree(os.environ.get("RECKO_INPUTS", ROOT / "inputs"), "inputs")
    start = blocks("docs/guides/first-image.md", "sh")[0]
    script = "".join(block for block in blocks(page, "sh")
                     if block != start and not BUILDS.match(block))
    if "other-jobs" not in page:
        subprocess.run(["bash", "-ec", start], check=True)
        os.chdir("practice")
    if "dielTM" in script:
        shutil.copy(DATA / "fresnel/dielTM_dec8f.txt", ".")
    for block in blocks(page, "toml") + blocks(page, "python"):
        script += commands_for(block, script)
    done = subprocess.run(["bash", "-exc", script], capture_output=True, text=True,
                          env=environment(PATH=path))
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout + done.stderr
