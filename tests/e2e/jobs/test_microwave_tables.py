"""The heading of a table of Fresnel's fields is followed or refused."""
from pathlib import Path

import pytest
from support import expect_refusal, read, recko, run, write_deck


@pytest.mark.parametrize("text", [
    "Measured on day 2\n# Polarisation: the field is along the axis\n1 13 4 0.75 0.5 0.25 0.125",
    "# tx rx GHz\n1 13 4 0.75 0.5 0.25 0.125",
    "f (MHz),Rx,Tx,Im(Einc),Re(Einc),Etot_imag,Etot_real\n4000,13,1,0.125,0.25,0.5,0.75\nSum,1",
])
def test_order_and_units(text):
    Path("a.txt").write_text(text)
    recko("convert", "a.txt", "a.h5")
    assert read("frequencies_ghz", "a.h5").tolist() == [4]
    assert read("incident", "a.h5")[0, 0, 12] == 0.25 + 0.125j
    assert read("scattered", "a.h5")[0, 0, 12] == 0.5 + 0.375j


@pytest.mark.parametrize("heading, words", [
    ("tx rx GHz abs_total phase_total abs_inc phase_inc", "needs the columns"),
    ("tx rx freq_THz re_total im_total re_inc im_inc", '"freq_THz" above is unknown'),
    ("rx tx GHz", "the heading above has 3"),
    ("a b c d e g h", "needs the columns"),
])
def test_other_headings_are_refused(heading, words):
    Path("a.txt").write_text(heading + "\n1 13 4 0.75 0.5 0.25 0.125\n")
    expect_refusal(run(write_deck(job="microwave", data={"file": "a.txt"}), status=3), words)
