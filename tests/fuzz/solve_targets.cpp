#include <zlib.h>

#include "tests/fuzz/solve_samples.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

std::vector<std::string> with_written_systems(const char* name, std::vector<std::string> samples) {
  for (const int parts : {1, 2}) {
    Dice dice(parts);
    samples.push_back(load(written(io::write_sparse, name, random_system(dice, parts))));
  }
  return samples;
}

std::vector<std::string> system_market_samples() {
  return with_written_systems(
      "x.mtx", {"%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 -1\n3 0\n",
                "%%MatrixMarket matrix array real skew-symmetric\n% remark\n3 3\n1\n2D0\n3\n",
                "%%MatrixMarket matrix coordinate pattern symmetric\r\n3 3 2\r\n2 1\r\n3 3"});
}

std::vector<std::string> boeing_samples() {
  return with_written_systems(
      "x.rb", {"title\n5 1 1 1 1\nRSA 2 2 3 0\n(3I2) (3I1) (1P,3F6.2) (2D8.1)\nF 1 0\n 1 3 4\n122\n"
               " 10.00-20.00 30.00\n 1.0D+00 2.0-100\n",
               "title\n2 1 1 0\npua 2 2 2 0\n(16I5) (16I5)\n1 2 3\n2 1\n"});
}

std::string mat_element(std::uint32_t type, std::string data) {
  const std::string tag = bytes_of<std::uint32_t>({type, static_cast<std::uint32_t>(data.size())});
  if (type != 15) data.resize(divide_up(std::ssize(data), 8) * 8);
  return tag + data;
}

/// An array of 1 x `columns` of a class: 1 for cells, 2 for structures, 4 for text, 6 for doubles.
std::string mat_array(std::uint32_t kind, int columns, const std::string& name,
                      const std::string& content) {
  return mat_element(14, mat_element(6, bytes_of<std::uint32_t>({kind, 0})) +
                             mat_element(5, bytes_of<int>({1, columns})) + mat_element(1, name) +
                             content);
}

std::vector<std::string> mat_samples() {
  std::vector<std::string> samples = with_written_systems("x.mat", {});
  const std::string head = samples[0].substr(0, 128);
  const std::string fields =
      bytes_of<int>({0x40005, 4}) + mat_element(1, std::string("A\0\0\0c\0\0\0", 8));
  const std::string structure =
      mat_array(2, 1, "s",
                fields + mat_array(6, 2, "", mat_element(9, bytes_of<double>({1, 2}))) +
                    mat_array(1, 1, "", mat_array(4, 2, "", mat_element(16, "ab"))));
  std::vector<Bytef> packed(compressBound(structure.size()));
  uLongf size = packed.size();
  compress(packed.data(), &size, reinterpret_cast<const Bytef*>(structure.data()),
           structure.size());
  samples.push_back(head + structure);
  samples.push_back(head + mat_element(15, bytes_of(packed).substr(0, size)));
  return samples;
}

void try_system(const std::string& bytes) {
  const std::string file = save("x.system", bytes);
  const SparseMatrix matrix = io::read_sparse(file);
  require(matrix.rows() > 0 && matrix.starts.back() == matrix.entries() &&
              matrix.values.size() == matrix.entries(),
          "a matrix has a value for each entry");
  matrix.for_each([&](Index row, Index column, Complex) {
    require(column >= 0 && column < matrix.columns && matrix.find(row, column) >= 0,
            "columns are in range and in order");
  });
  if (io::system_format_of(file) == io::SystemFormat::boeing) {
    require(io::read_right_sides(file, matrix.rows()).columns == matrix.rows(),
            "right-hand sides fit");
  }
}

std::vector<std::string> fresnel_samples() {
  Dice dice(1);
  return {RandomFresnel(dice).lines, RandomFresnel(dice).lines,
          "GHz;rx;tx;inc re;inc im;tot re;tot im\n2,5;100;1;0,1;0,2;0,3;0,4\n3;300;9;1;2;3;4"};
}

void try_fresnel(const std::string& bytes) {
  const io::Path file = save("x.txt", bytes);
  io::is_fresnel_table(file);
  const microwave::Measurement read = io::read_fresnel(file, {});
  for (const microwave::Fields& fields : read.frequencies) {
    require(fields.frequency_ghz > 0 &&
                fields.scattered.size() == read.transmitters.size() * read.receivers.size(),
            "there is a field for each pair of antennas");
  }
}

}  // namespace

std::vector<Target> solve_targets() {
  return {{"matrix_market", system_market_samples, try_system},
          {"boeing", boeing_samples, try_system},
          {"mat", mat_samples, try_system},
          {"fresnel", fresnel_samples, try_fresnel}};
}

}  // namespace recko::fuzz
