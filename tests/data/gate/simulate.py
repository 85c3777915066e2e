"""Writes the files beside it with GATE 10.1 (the opengate package): python3 simulate.py [SECONDS]

A source at (11, -7, 3) mm, in water, within 12 modules of 4 x 4 crystals of 6 x 6 x 10 mm.
"""
import sys
from pathlib import Path

import opengate as gate
import uproot
from opengate.actors.coincidences import CoincidenceSorter
from opengate.geometry.utility import get_circular_repetition, get_grid_repetition

units = gate.g4_units
sim = gate.Simulation()
sim.random_seed = 1
sim.world.size = [300, 300, 300]
sim.run_timing_intervals = [[0, float((sys.argv + ["0.006"])[1]) * units.s]]

water = sim.add_volume("Tubs", "water")
water.rmin, water.rmax, water.dz, water.material = 0, 35, 20, "G4_WATER"
module = sim.add_volume("Box", "module")
module.size = [10, 24, 24]
module.translation, module.rotation = get_circular_repetition(12, [52, 0, 0], axis=[0, 0, 1])
crystal = sim.add_volume("Box", "crystal")
crystal.mother, crystal.size, crystal.material = "module", [10, 6, 6], "G4_BGO"
crystal.translation = get_grid_repetition([1, 4, 4], [0, 6, 6])

source = sim.add_source("GenericSource", "source")
source.particle = "back_to_back"
source.activity = 1.5e7 * units.Bq
source.position.type, source.position.radius = "sphere", 1
source.position.translation = [11, -7, 3]
source.direction.type = "iso"


def add(kind, name, **settings):
    actor = sim.add_actor(kind, name)
    actor.attached_to = "crystal"
    actor.authorize_repeated_volumes = True
    actor.output_filename = "singles.root"
    for key, value in settings.items():
        setattr(actor, key, value)


add("DigitizerHitsCollectionActor", "Hits", attributes=[
    "EventID", "PostPosition", "TotalEnergyDeposit", "PreStepUniqueVolumeID", "GlobalTime",
    "EventPosition"])
add("DigitizerAdderActor", "Sums", input_digi_collection="Hits", policy="EnergyWinnerPosition")
add("DigitizerBlurringActor", "Energies", input_digi_collection="Sums", blur_method="Gaussian",
    blur_attribute="TotalEnergyDeposit", blur_fwhm=0.12 * 511 * units.keV)
add("DigitizerBlurringActor", "Times", input_digi_collection="Energies", blur_method="Gaussian",
    blur_attribute="GlobalTime", blur_fwhm=300 / 2 ** 0.5 * units.ps)
add("DigitizerEnergyWindowsActor", "Windows", input_digi_collection="Times",
    channels=[{"name": "Singles", "min": 380 * units.keV, "max": 650 * units.keV}])
sim.run()

CoincidenceSorter(window=4 * units.ns, output_file_path=Path("gate10.root")).run(
    "singles.root", "Singles")
uproot.open("gate10.root")["Coincidences"].arrays(library="pd").to_csv("gate10.csv.gz", index=False)
Path("singles.root").unlink()
