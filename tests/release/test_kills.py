from kills import PHASES, kill_and_resume


def test_300_kills():
    phases = kill_and_resume(300)
    print(phases)
    assert all(phases[phase] >= 10 for phase in PHASES.values()), phases
