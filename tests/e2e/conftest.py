import pytest

pytest.register_assert_rewrite("support")

import rings  # noqa: E402
import support  # noqa: E402


def pytest_collection_modifyitems(items):
    """Sanitizers are slow, so they get three cases of each test, or one for each job.
    The tuned build runs them all."""
    if not support.SANITIZED:
        return
    tests = {}
    for item in items:
        tests.setdefault((item.path, item.originalname), []).append(item)
    items[:] = [case for cases in tests.values() for i, case in enumerate(cases)
                if "job" in case.fixturenames or i in {k * (len(cases) - 1) // 2 for k in range(3)}]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    folder = tmp_path / "a folder é"
    folder.mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture
def ring():
    return rings.Rings()


@pytest.fixture
def stored():
    return support.Stored()


@pytest.fixture
def scanner_deck():
    """A small scanner with a simulated phantom, for any of the three jobs."""
    return support.write_deck(sections=support.SMALL_SCANNER,
                              phantom={"kind": "sphere", "radius_mm": 3, "centre_mm": [5, -3, 1]},
                              solver={"iterations": 6, "subsets": 3})
