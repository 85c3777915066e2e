// The files of scanners, simulators and clinics.

#include "core/base/error.hpp"
#include "io/pet/images/blood.hpp"
#include "io/pet/images/sidecar.hpp"
#include "io/pet/motion/pose_file.hpp"
#include "io/pet/motion/signal_file.hpp"
#include "io/pet/scanners/singles.hpp"
#include "io/pet/siemens/components.hpp"
#include "tests/fuzz/pet_files.hpp"

namespace recko::fuzz {
namespace {

/// A sample lacks the schema, which would take nearly all the changes.
const std::array<std::string, 2>& petsird_parts() {
  static const auto parts = [] {
    pet::CrystalTable table;
    for (const double x : {-40, 40, 46})
      table.crystals.push_back({{x, 3, 1}, {x > 0 ? 1.0 : -1.0, 0, 0}, 2, 3, x > 40 ? 6.0 : 4.0});
    pet::Events events;
    events.first = {0, 2, 1};
    events.second = {1, 0, 0};
    events.time_s = {0.001, 0.001, 0.25};
    events.delayed = {0, 0, 1};
    events.tof_ps = {-100, 0, 100};
    events.tof_bin_ps = events.tof_fwhm_ps = 100;
    events.half_life_s = 6584;
    events.notes.position = "ffp";
    io::Outputs outputs;
    io::write_events(outputs, scratch("x.petsird").string(), events, table);
    outputs.commit();
    const std::string whole = load(scratch("x.petsird"));
    const std::size_t end = whole.rfind("}]}]}") + 5;
    return std::array{whole.substr(0, end), whole.substr(end)};
  }();
  return parts;
}

std::vector<std::string> petsird_samples() {
  using namespace std::string_literals;
  const std::string& plain = petsird_parts()[1];
  // Before the end come a signal, a block of dead time and a gantry without modules.
  return {plain, plain.substr(0, plain.size() - 1) +
                     "\3"
                     "\1\0\1\0\0"
                     "\4\0\x09\1\2\0\0\0\x3f\0\0\0\x3f\0"
                     "\3\0\1\0"
                     "\0"s};
}

/// With the crystals that the file itself gives.
void try_own_events(const std::string& file) {
  const pet::CrystalTable table = io::read_crystals(file);
  require(table.valid(), "the crystals are possible");
  const pet::Events events = io::read_events(file, &table);
  require_sound(events);
  require(events.live.valid() && (!events.module_pairs || events.module_pairs->valid()),
          "the corrections are possible");
}

std::vector<std::string> gate_samples() {
  std::string table =
      "EventID1,EventID2,PostPosition_X1,PostPosition_Y1,PostPosition_Z1,PostPosition_X2,"
      "PostPosition_Y2,PostPosition_Z2,GlobalTime1,GlobalTime2,PreStepUniqueVolumeID1,"
      "PreStepUniqueVolumeID2\n";
  std::string ascii;
  for (int i = 0; i < 12; ++i) {
    table += fmt::format("{0},{0},40.{0},1,2,-41,0.{0},3,{0}.5,{0}.75,a_1,a_2\n", i);
    for (const int x : {40, -40})
      ascii += fmt::format(" 0 {0} 0 1 2 3 {0}e-3 0.511 {1} 0.{0} 2 0 {2} 0 {3} 0 0 0 0.0 0.0", i,
                           x, x + 40, i % 2);
    ascii += '\n';
  }
  return {table, ascii};
}

std::vector<std::string> siemens_sinogram_samples() {
  return {pair_of(
      "!INTERFILE:=\n!originating system:=2008\n%SMS-MI version number:=3.4\n!name of data "
      "file:=x.s\n"
      "number format:=signed integer\n!number of bytes per pixel:=1\nmatrix axis label [1]:=bin\n"
      "matrix axis label [2]:=projection\nmatrix axis label [3]:=plane\nmatrix size [1]:=1\n"
      "matrix size [2]:=1\nmatrix size [3]:=127\n%axial compression:=3\n%maximum ring "
      "difference:=1\n"
      "number of scan data types:=2\nscan data type description [1]:=prompts\n"
      "scan data type description [2]:=randoms\ndata offset in bytes [2]:=127\n"
      "%study date (yyyy:mm:dd):=2017:03:27\n%study time (hh:mm:ss GMT+00:00):=17:33:38",
      std::string(254, 'a'))};
}

void try_sinogram_and_notes(const std::string& file) {
  io::read_notes(file);
  const io::Bins bins = io::read_bins(file, "/randoms");
  require(bins.rows() == pet::rows_of(bins.geometry), "a sinogram fills its geometry");
}

/// The data are the start of a file that is otherwise plain.
std::vector<std::string> component_samples() {
  return {
      pair_of("!INTERFILE:=\n!originating system:=2008\n!name of data file:=x.n\n"
              "%number of normalization components:=8\ndata offset in bytes [2]:=174752\n"
              "%scanner quantification factor (Bq*s/ECAT counts):=1.98459e+007",
              bytes_of<float>({1.5, 1.25, 1, 1}))};
}

void try_components(const std::string& bytes) {
  static const std::string plain = bytes_of(std::vector<float>(80851, 1e-4F));
  const std::size_t given = std::min(split_files(bytes).second.size(), plain.size());
  const auto found =
      io::read_mmr_components(save_pair(bytes + plain.substr(given), "x.n.hdr", "x.n"));
  require(io::first_bad_value(found.geometric) < 0, "factors are finite and not negative");
}

std::vector<std::string> frame_samples() {
  Dice dice(5);
  io::Bins bins = random_sinogram(dice);
  bins.geometry = pet::Sinogram{
      {{0, 0, 2}}, 2, 3, true, 2, 4, 40, 4, 0, false, 2, 1, 0, 0, {1, {2, 2}, {4, 4}, {9, 9}}};
  bins.values = random_values(dice, 12);
  std::string header = load(written(io::write_bins, "x.hs", bins));
  const std::string one = "number of time frames := 1";
  header.replace(
      header.find(one), one.size(),
      "number of time frames := 2\nimage duration (sec)[2] := 5\ndata offset in bytes[2] := 48\n"
      "originating system := ECAT 953");
  return {pair_of(header, load(scratch("x.s")) + load(scratch("x.s")))};
}

std::vector<std::string> frame_list_samples() {
  return {
      "Multi :=\n total number of data sets := 2\n data set[1] := f.hv\n data set[2] := f.hv\nend "
      ":=\n"};
}

void try_frame_list(const std::string& bytes) {
  Dice dice(6);
  [[maybe_unused]] static const std::string frame =
      written(io::write_image, "f.hv", random_image(dice));
  // The test opens no file but its own.
  if (bytes.find_first_of("/@") != std::string::npos)
    fail(Status::data, "{}: it names another folder", scratch("x.txt").string());
  require_sound(io::read_image(save("x.txt", bytes).string()));
}

std::vector<std::string> geom_samples() {
  return {
      "modality: PET\nnumber of elements: 48\nnumber of layers: 2\nscanner radius: 40, 50\n"
      "number of rsectors: 3,3\nrsectors first angle: 30 # top\nrotation direction: CCW\n"
      "rsectors nbZShift: 2\nrsectors ZShift: -1,1\nnumber of modules axial: 2\nmodule gap axial: "
      "3\n"
      "number of crystals transaxial: 2,2\nnumber of crystals axial: 2\ncrystals size depth: 10,6\n"
      "crystals size trans: 4\ncrystals size axial: 5\nmean depth of interaction: 2,-1\n"};
}

std::vector<std::string> sidecar_samples() {
  return {
      R"({"TracerRadionuclide": "F18", "InjectedRadioactivity": 200, "InjectedRadioactivityUnits": "MBq",
      "TimeZero": "09:30:00", "FrameTimesStart": [0, 10], "FrameDuration": [10, 20], "InjectedMass": "n/a",
      "ImageDecayCorrected": true, "ImageDecayCorrectionTime": 0, "ScannerCentre": [1, 2, 3]})"};
}

void try_sidecar(const std::string& bytes) {
  const io::ImageNotes notes =
      io::from_bids(io::read_bids(save("x.json", bytes)), scratch("x.json"));
  require(io::from_bids(io::to_bids(notes, "Bq/ml"), "x.json").scan.frames.size() ==
              notes.scan.frames.size(),
          "the frames stay");
}

std::vector<std::string> singles_samples() {
  return {"frame,crystal,singles_per_s\n0,0,1e3\n0,1,2e3\n1,0,900\n1,1,1800\n"};
}

void try_singles(const std::string& bytes) {
  for (const auto& rates : io::read_singles(save("x.csv", bytes).string(), sample_rings(1, 2), {}))
    require(rates.size() == 2, "each crystal has a rate");
}

std::vector<std::string> blood_samples() {
  return {
      "time\tplasma_radioactivity\tmetabolite_parent_fraction\n0\t0\t1\n30\t9e4\tn/a\n"
      "300\tn/a\t0.7\n3600\t4000\t0.2\n",
      "Time (min);Plasma [kBq/ml]\n0;0\n0,5;90\n60;4,5\n"};
}

void try_blood(const std::string& bytes) {
  const pet::InputCurve curve = io::read_blood(save("blood.tsv", bytes)).plasma;
  require(std::ranges::is_sorted(curve.time_s) && std::ranges::min(curve.values) >= 0,
          "the samples are in order, and none is negative");
}

std::vector<std::string> pose_samples() {
  return {"time_s,tx_mm,ty_mm,tz_mm,qw,qx,qy,qz\n0,0,0,0,1,0,0,0\n5,1,2,3,0.6,0,0.8,0\n",
          "t (ms);x;y;z;rx (deg);ry (deg);rz (deg)\n0;0;0;0;0;0;0\n50;1,5;2;3;4;5;6\n",
          "time m11 m12 m13 m14 m21 m22 m23 m24 m31 m32 m33 m34\n0 0 -1 0 5 1 0 0 6 0 0 1 7\n"};
}

void try_poses(const std::string& bytes) {
  const pet::PoseTable table = io::read_poses(save("poses.csv", bytes).string());
  require(std::ranges::is_sorted(table.start_s), "the poses are in order");
  for (const pet::Pose& pose : table.poses)
    require(std::abs(norm(pose.turned({0, 0.6, 0.8})) - 1) < 1e-9, "a pose keeps lengths");
}

std::vector<std::string> signal_samples() {
  return {"time_s,amplitude\n0,1.5\n0.1,-2\n0.2,3\n", "time gate\n0 0\n1 -1\n2 1\n"};
}

void try_signal(const std::string& bytes) {
  require(pet::Physiology{{}, {}, io::read_signal(save("signal.csv", bytes)).signal}.valid(),
          "the samples are finite and in order");
}

std::vector<std::string> trigger_samples() { return {"0.5\n1.4\n2.2\n", "time_ms\n900\n100\n"}; }

void try_triggers(const std::string& bytes) {
  require(pet::Physiology{io::read_triggers(save("triggers.csv", bytes)), {}, {}}.valid(),
          "the times are finite and in order");
}

#ifdef RECKO_WITH_DICOM
/// The first of two slices.
std::vector<std::string> dicom_samples() {
  io::Image image{Grid::centred({3, 2, 2}, {1, 2, 3}), std::vector<float>(12, 2), false, true,
                  "Bq/ml"};
  image.notes.scan.frames = {{5, 10}};
  image.notes.scan.injection_s = -60;
  return {load(written(io::write_image, "x.dcm", image) + "/recko-00001.dcm")};
}

void try_dicom(const std::string& bytes) {
  [[maybe_unused]] static const auto both = dicom_samples();
  save("x.dcm/recko-00001.dcm", bytes);
  require_sound(io::read_image(scratch("x.dcm").string()));
}
#endif

}  // namespace

std::vector<Target> scanner_targets() {
  using Bytes = const std::string&;
  return {
#ifdef RECKO_WITH_DICOM
      {"dicom", dicom_samples, try_dicom},
#endif
      {"petsird", petsird_samples,
       [](Bytes bytes) { try_own_events(save("x.petsird", petsird_parts()[0] + bytes)); }},
      {"gate_text", gate_samples, [](Bytes bytes) { try_own_events(save("x.dat", bytes)); }},
      {"siemens_sinogram", siemens_sinogram_samples,
       [](Bytes bytes) { try_sinogram_and_notes(save_pair(bytes, "x.hdr", "x.s")); }},
      {"siemens_components", component_samples, try_components},
      {"interfile_frames", frame_samples,
       [](Bytes bytes) { try_sinogram_and_notes(save_pair(bytes, "x.hs", "x.s")); }},
      {"interfile_list", frame_list_samples, try_frame_list},
      {"castor_geom", geom_samples,
       [](Bytes bytes) {
         require(io::read_crystals(save("x.geom", bytes).string()).valid(),
                 "the crystals are possible");
       }},
      {"sidecar", sidecar_samples, try_sidecar},
      {"singles", singles_samples, try_singles},
      {"blood", blood_samples, try_blood},
      {"poses", pose_samples, try_poses},
      {"signal", signal_samples, try_signal},
      {"triggers", trigger_samples, try_triggers}};
}

}  // namespace recko::fuzz
