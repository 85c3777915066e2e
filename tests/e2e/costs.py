"""What a run of the binary costs in time and memory."""
import functools
import subprocess
import sys

from support import BINARY, SANITIZED

# A child's peak counts the memory of its parent, so a small Python starts it.
LAUNCHER = """import os, sys
_, status, use = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(os.waitstatus_to_exitcode(status), use.ru_utime + use.ru_stime, use.ru_maxrss)"""


def cost_of(*arguments):
    """The exit status, CPU seconds and peak bytes of a command, and its messages."""
    done = subprocess.run([sys.executable, "-c", LAUNCHER, BINARY, *arguments],
                          capture_output=True, text=True)
    status, seconds, kilobytes = map(float, done.stdout.splitlines()[-1].split())
    return status, seconds, 1024 * kilobytes, done.stderr


@functools.cache
def bytes_of_libraries():
    """With CUDA, they take 300 MB."""
    return cost_of("--version")[2]


def expect_cheap_refusal(arguments, status, words):
    found, seconds, peak, messages = cost_of(*arguments)
    assert found == status and words in messages, messages
    assert SANITIZED or (seconds < 1 and peak - bytes_of_libraries() < 170e6)
