#include <algorithm>

#include "core/base/error.hpp"
#include "tests/fuzz/pet_files.hpp"

namespace recko::fuzz {
namespace {

std::vector<std::string> image_samples() {
  Dice dice(1);
  const std::string header = load(written(io::write_image, "x.hv", random_image(dice)));
  return {
      pair_of(header, load(scratch("x.v"))),
      pair_of(
          "!INTERFILE :=\nname of data file := x.v ; here\nnumber format := signed integer\n"
          "number of bytes per pixel := 2\ndata offset in bytes[1] := 3\n"
          "image scaling factor[1] := {0.5, \\\n 2}\nmatrix size [1] := 2\nmatrix size [2] := 1\n"
          "matrix size [3] := 2\nscaling factor (mm/pixel) [1] := 2\n"
          "scaling factor (mm/pixel) [2] := 2\nscaling factor (mm/pixel) [3] := 3",
          "abc12345678")};
}

void try_image(const std::string& bytes) {
  require_sound(io::read_image(save_pair(bytes, "x.hv", "x.v")));
}

std::vector<std::string> sinogram_samples() {
  std::vector<std::string> samples;
  for (int seed = 0; seed < 4; ++seed) {
    Dice dice(seed);
    std::string header = load(written(io::write_bins, "x.hs", random_sinogram(dice)));
    header.insert(header.find("!END"), "TOF bin order := {0, -1, 1}\n");
    samples.push_back(pair_of(header, load(scratch("x.s"))));
  }
  return samples;
}

void try_sinogram(const std::string& bytes) {
  const io::Bins bins = io::read_bins(save_pair(bytes, "x.hs", "x.s"));
  require(bins.rows() == pet::rows_of(bins.geometry), "a sinogram fills its geometry");
}

std::vector<std::string> nifti_samples() {
  Dice dice(2);
  return {load(written(io::write_image, "x.nii", random_image(dice))),
          load(written(io::write_image, "x.nii.gz", random_image(dice)))};
}

void try_nifti(const std::string& bytes) {
  require_sound(io::read_image(save("x.nii", bytes).string()));
}

std::vector<std::string> csr4_samples() {
  Dice dice(3);
  return {load(written(io::write_matrix, "x.csr4", random_matrix(dice)))};
}

std::vector<std::string> market_samples() {
  Dice dice(4);
  return {load(written(io::write_matrix, "x.mtx", random_matrix(dice))),
          "%%MatrixMarket matrix array integer symmetric\n% remark\n2 2\n1\n2\n3\n",
          "%%MatrixMarket matrix coordinate pattern symmetric\r\n3 3 2\r\n2 1\r\n3 3"};
}

void try_matrix(const std::string& bytes) {
  const io::Matrix matrix = io::read_matrix(save("x.matrix", bytes).string());
  io::for_each_stretch(*matrix.rows, [&](Index, const RowBuffer& rows) {
    const RowEntries entries = rows.all();
    require(
        std::ranges::all_of(entries.columns, [&](Index j) { return j < matrix.rows->columns(); }),
        "columns are in range");
    require(io::first_bad_value(entries.values) < 0, "values are finite and not negative");
  });
}

void try_events(const std::string& file) {
  static const pet::CrystalTable table = sample_rings(3, 8);
  require_sound(io::read_events(file, &table));
}

std::vector<std::string> event_table_samples() {
  return {"crystal1,crystal2,time_s,delayed\n0,9,0.5,FALSE\n3,17,1.5,TRUE\nTotal,2\n",
          "Run 7\nDet B;Det A;t;TOF;counts\n;;ms;ns;\n1;12;250;-0,12;2\n2;14;260;0,3;1\n",
          "# crystal1 crystal2 factor randoms_per_s scatter [1/s]\n0 9 0.5 1e-3 2e-3\n"};
}

std::vector<std::string> safir_samples() {
  return {safir_file({0x500010200, 0x8000000000000007, 0x4000000700020101})};
}

std::vector<std::string> siemens_samples() {
  return {pair_of(
      "!INTERFILE :=\nname of data file := x.l\ndata format := CoincidenceList\n"
      "%number of projections := 5\n%number of views := 4\nnumber of rings := 3\n"
      "%maximum ring difference := 1\ndata offset in bytes := 0",
      bytes_of<std::uint32_t>({0x80000005, 0x40000021, 0x00000077, 0xa0080100, 0xe0000000}))};
}

std::vector<std::string> castor_samples() {
  const std::string start =
      "Data filename: x.cdf\nData type: PET\nNumber of events: 1\nDuration (s): 9\n";
  constexpr std::uint32_t one = 0x3f800000;
  return {
      pair_of(start + "Data mode: list-mode\nTOF information flag: 1\nScatter correction flag: 1\n"
                      "POI correction flag: 1\nPOI resolution: -1, -1, 2\nCoincidence kind flag: 0",
              bytes_of<std::uint32_t>({5, one, one, 0, 0, 1, 9})),
      pair_of(start + "Data mode: histogram\nTOF information flag: 1\nHisto TOF number of bins: 2\n"
                      "Histo TOF bin size (ps): 100\nRandom correction flag: 1",
              bytes_of<std::uint32_t>({5, one, one, one, 1, 9})),
      pair_of(start + "Data mode: normalization\nNormalization correction flag: 1\n"
                      "Maximum number of lines per event: 2",
              bytes_of<std::uint16_t>({0, 0x3f80, 2, 1, 0, 9, 0, 2, 0, 10, 0}))};
}

std::vector<std::string> scanner_samples() {
  return {pair_of(
      "number of elements: 2\nnumber of crystals in layer: 1, 1\ncrystals size depth: 5, 6\n"
      "mean depth of interaction: -1 # none\nmin angle difference: 20",
      bytes_of<float>({40, 0, 0, 1, 0, 0, -40, 0, 0, -1, 0, 0}))};
}

void try_scanner(const std::string& bytes) {
  require(io::read_crystals(save_pair(bytes, "x.hscan", "x.lut")).valid(),
          "the crystals are possible");
}

}  // namespace

std::vector<Target> pet_targets() {
  using Bytes = const std::string&;
  return {
      {"interfile_image", image_samples, try_image},
      {"interfile_sinogram", sinogram_samples, try_sinogram},
      {"nifti", nifti_samples, try_nifti},
      {"csr4", csr4_samples, try_matrix},
      {"pet_matrix_market", market_samples, try_matrix},
      {"event_table", event_table_samples, [](Bytes bytes) { try_events(save("x.csv", bytes)); }},
      {"safir", safir_samples, [](Bytes bytes) { try_events(save("x.safir", bytes)); }},
      {"siemens", siemens_samples,
       [](Bytes bytes) { try_events(save_pair(bytes, "x.hdr", "x.l")); }},
      {"castor_events", castor_samples,
       [](Bytes bytes) { try_events(save_pair(bytes, "x.cdh", "x.cdf")); }},
      {"castor_scanner", scanner_samples, try_scanner}};
}

}  // namespace recko::fuzz
