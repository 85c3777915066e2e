"""Writes the files beside it with STIR 6.3 and its Python package: python3 write.py"""
import subprocess
from pathlib import Path

import stir

SOURCE_MM = (9, -6, 2.5)  # x, y, z, from the scanner's centre.

BLOCKS = """!INTERFILE :=
name of data file := none.s
!type of data := PET
!PET data type := Emission
applied corrections := {None}
!number format := float
!number of bytes per pixel := 4
number of dimensions := 4
matrix axis label [4] := segment
!matrix size [4] := 3
matrix axis label [3] := view
!matrix size [3] := 24
matrix axis label [2] := axial coordinate
!matrix size [2] := {3,4,3}
matrix axis label [1] := tangential coordinate
!matrix size [1] := 25
minimum ring difference per segment := {-1,0,1}
maximum ring difference per segment := {-1,0,1}
Scanner parameters :=
Number of rings := 4
Number of detectors per ring := 48
Inner ring diameter (cm) := 6.6
Average depth of interaction (cm) := 0.3
Distance between rings (cm) := 0.5
Default bin size (cm) := 0.2
Maximum number of non-arc-corrected bins := 25
Default number of arc-corrected bins := 25
Number of blocks per bucket in transaxial direction := 2
Number of blocks per bucket in axial direction := 2
Number of crystals per block in axial direction := 2
Number of crystals per block in transaxial direction := 4
Number of detector layers := 1
Scanner geometry (BlocksOnCylindrical/Cylindrical/Generic) := BlocksOnCylindrical
Distance between crystals in axial direction (cm) := 0.5
Distance between crystals in transaxial direction (cm) := 0.45
Distance between blocks in axial direction (cm) := 1
Distance between blocks in transaxial direction (cm) := 1.95
End scanner parameters :=
!END OF INTERFILE :=
"""


def blob(name, value=1):
    """An image with a small sphere, on a grid whose planes span the four rings."""
    x, y, z = SOURCE_MM
    Path("image.par").write_text(f"""generate_image Parameters :=
output filename := {name}
X output image size (in pixels) := 41
Y output image size (in pixels) := 41
Z output image size (in pixels) := 7
X voxel size (in mm) := 1.5
Y voxel size (in mm) := 1.5
Z voxel size (in mm) := 2.5
shape type := ellipsoid
Ellipsoid Parameters :=
radius-x (in mm) := 3
radius-y (in mm) := 3
radius-z (in mm) := 3
origin (in mm) := {{{z + 7.5}, {y}, {x}}}
End :=
value := {value}
End :=
""")
    subprocess.run(["generate_image", "image.par"], check=True)
    return stir.FloatVoxelsOnCartesianGrid.read_from_file(f"{name}.hv")


def exam_of(start, end):
    exam = stir.ExamInfo(stir.ImagingModality(stir.ImagingModality.PT))
    times = stir.TimeFrameDefinitions()
    times.set_num_time_frames(1)
    times.set_time_frame(1, start, end)
    exam.set_time_frame_definitions(times)
    return exam


def project(image, info, name, start, end):
    data = stir.ProjDataInMemory(exam_of(start, end), info)
    matrix = stir.ProjMatrixByBinUsingRayTracing()
    projector = stir.ForwardProjectorByBinUsingProjMatrixByBin(matrix)
    projector.set_up(info, image)
    projector.forward_project(data, image)
    data.write_to_file(name)


Path("none.hs").write_text(BLOCKS)
Path("none.s").write_bytes(b"")
blocks = stir.ProjData.read_from_file("none.hs").get_proj_data_info()
project(blob("source"), blocks, "blocks.hs", 0, 10)
project(blob("source", 3), blocks, "blocks_later.hs", 20, 50)
subprocess.run(["create_multi_header", "frames.txt", "blocks.hs", "blocks_later.hs"], check=True)

# Two frames in one image, as STIR joins them.
for name, value, start, end in (("early", 1, 0, 10), ("late", 3, 20, 50)):
    image = blob("source", value)
    image.set_exam_info(exam_of(start, end))
    image.write_to_file(name)
subprocess.run(["create_multi_header", "images.txt", "early.hv", "late.hv"], check=True)
Path("format.par").write_text(
    "output file format parameters :=\noutput file format type := Interfile\n"
    "Interfile output file format parameters :=\n"
    "End Interfile output file format parameters :=\nEnd :=\n")
subprocess.run(["stir_math", "--dynamic", "--output-format", "format.par", "dynamic.hv",
                "images.txt"], check=True)

named = stir.ProjDataInfo.construct_proj_data_info(
    stir.Scanner.get_scanner_from_name("ECAT 953"), 1, 0, 24, 15, False)
stir.ProjDataInMemory(stir.ExamInfo(), named).write_to_file("named.hs")
for pattern in "*.par none.* source.* early.* late.* images.txt named.s *.ahv".split():
    for file in Path().glob(pattern):
        file.unlink()
