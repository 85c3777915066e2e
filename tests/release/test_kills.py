from kills import kill_and_resume


def test_300_kills():
    phases = kill_and_resume(300)
    print(phases)
    assert len(phases) >= 6, phases
