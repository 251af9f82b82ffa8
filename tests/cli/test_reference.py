from scripts.write_reference import PAGE, render


def test_the_reference_is_current():
    assert PAGE.read_text() == render(), "run: python scripts/write_reference.py"
