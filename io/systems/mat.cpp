// MATLAB's files, of level 5 and of version 7.3.

#include <fmt/ranges.h>
#include <matio.h>

#include <algorithm>
#include <map>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/systems/system_formats.hpp"

namespace recko::io {
namespace {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;
using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;

/// The library goes on after most faults, and only logs them.
std::string mat_complaint;

void listen_to_matio() {
  mat_complaint.clear();
  // The message is const only in newer versions of the library.
  Mat_LogInitFunc("recko", [](int level, auto* message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && mat_complaint.empty()) mat_complaint = message;
  });
}

template <class T>
double mat_number(const void* data, Index i) {
  return static_cast<double>(static_cast<const T*>(data)[i]);
}

Numbers mat_numbers(const std::string& name, const matvar_t& variable, void* data, Index count) {
  const bool complex = variable.isComplex != 0;
  const mat_complex_split_t parts = complex && data != nullptr
                                        ? *static_cast<mat_complex_split_t*>(data)
                                        : mat_complex_split_t{data, data};
  if (count > 0 && (parts.Re == nullptr || parts.Im == nullptr))
    fail(Status::data, "{}: its values cannot be read", name);
  Numbers values(complex ? 2 : 1, count);
  const std::map<matio_types, double (*)(const void*, Index)> readers{
      {MAT_T_DOUBLE, mat_number<double>},      {MAT_T_SINGLE, mat_number<float>},
      {MAT_T_INT8, mat_number<std::int8_t>},   {MAT_T_UINT8, mat_number<std::uint8_t>},
      {MAT_T_INT16, mat_number<std::int16_t>}, {MAT_T_UINT16, mat_number<std::uint16_t>},
      {MAT_T_INT32, mat_number<std::int32_t>}, {MAT_T_UINT32, mat_number<std::uint32_t>},
      {MAT_T_INT64, mat_number<std::int64_t>}, {MAT_T_UINT64, mat_number<std::uint64_t>}};
  const auto read = readers.contains(variable.data_type)
                        ? readers.at(variable.data_type)
                        : [](const void*, Index) -> double { return NAN; };
  for (Index i = 0; i < count; ++i) values.set(i, {read(parts.Re, i), read(parts.Im, i)});
  return values;
}

SparseMatrix mat_matrix(const std::string& name, const matvar_t& variable) {
  const std::string what = name + ": a size";
  MatrixHeader header{narrow<std::int32_t>(variable.dims[0], what.c_str()),
                      narrow<std::int32_t>(variable.dims[1], what.c_str()), 0,
                      variable.isComplex != 0};
  if (variable.class_type != MAT_C_SPARSE) {
    header.entries = header.rows * header.columns;
    MatrixBuilder builder(name, header);
    const Numbers values = mat_numbers(name, variable, variable.data, header.entries);
    for (Index i = 0; i < values.size(); ++i) {
      if (values[i] != 0.0) builder.add(i % header.rows, i / header.rows, values[i]);
    }
    return builder.finish();
  }
  const auto* sparse = static_cast<const mat_sparse_t*>(variable.data);
  if (sparse == nullptr || sparse->jc == nullptr || sparse->njc < 1)
    fail(Status::data, "{}: its column offsets cannot be read", name);
  header.entries = sparse->jc[sparse->njc - 1];
  if (header.entries > std::min(sparse->nir, sparse->ndata) ||
      (header.entries > 0 && sparse->ir == nullptr))
    fail(Status::data, "{}: it has fewer than the {} entries that it names", name, header.entries);
  MatrixBuilder builder(name, header);
  builder.add_compressed(true, 0, std::vector<Index>(sparse->jc, sparse->jc + sparse->njc),
                         std::vector<Index>(sparse->ir, sparse->ir + header.entries),
                         mat_numbers(name, variable, sparse->data, header.entries));
  return builder.finish();
}

using MatMatrices = std::map<std::string, matvar_t*>;

void collect_matrices(const std::string& name, matvar_t* variable, MatMatrices& found) {
  if (variable == nullptr || variable->rank != 2 || variable->dims == nullptr) return;
  if (variable->class_type >= MAT_C_SPARSE && variable->class_type <= MAT_C_UINT64)
    found[printable(name)] = variable;
  if (variable->class_type != MAT_C_STRUCT || variable->dims[0] * variable->dims[1] != 1) return;
  char* const* fields = Mat_VarGetStructFieldnames(variable);
  for (unsigned i = 0; fields != nullptr && i < Mat_VarGetNumberOfFields(variable); ++i) {
    if (fields[i] != nullptr)
      collect_matrices(name + "/" + fields[i], Mat_VarGetStructFieldByIndex(variable, i, 0), found);
  }
}

std::string choose_matrix(const Location& location, const MatMatrices& found,
                          const std::vector<std::string>& usual) {
  std::string wanted = location.object;
  std::ranges::replace(wanted, '.', '/');
  if (found.contains(wanted)) return wanted;
  std::array<std::vector<std::string>, 3> candidates;  // Usual, sparse, and all.
  for (const auto& [name, variable] : found) {
    if (std::ranges::count(usual, name.substr(name.rfind('/') + 1)) > 0)
      candidates[0].push_back(name);
    if (variable->class_type == MAT_C_SPARSE) candidates[1].push_back(name);
    candidates[2].push_back(name);
  }
  for (const auto& names : candidates) {
    if (wanted.empty() && names.size() == 1) return names[0];
  }
  if (found.empty()) fail(Status::data, "{}: it holds no matrix", location.path.string());
  fail(Status::data, "{}: name one of its matrices, as in {}:{}; they are {}", location.text(),
       location.path.string(), candidates[2][0], fmt::join(candidates[2], ", "));
}

}  // namespace

SparseMatrix read_mat(const Location& location, const std::vector<std::string>& usual) {
  check_mat_sizes(InputFile(location.path));
  listen_to_matio();
  const MatFile file(Mat_Open(location.path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  std::vector<MatVariable> variables;
  MatMatrices found;
  while (file && mat_complaint.empty()) {
    matvar_t* variable = Mat_VarReadNext(file.get());
    if (variable == nullptr) break;
    variables.emplace_back(variable, Mat_VarFree);
    if (variable->name != nullptr && mat_complaint.empty())
      collect_matrices(std::string("/") + variable->name, variable, found);
  }
  if (!file || !mat_complaint.empty()) {
    fail(Status::data, "{}: matio cannot read it{}", location.path.string(),
         mat_complaint.empty() ? "" : ": " + excerpt(mat_complaint));
  }
  const std::string name = choose_matrix(location, found, usual);
  return mat_matrix(location.path.string() + ":" + name, *found[name]);
}

void write_mat(const Path& path, const SparseMatrix& matrix) {
  const SparseMatrix a = transposed(matrix);
  const std::string name = Outputs::final_name(path);
  if (a.bytes() > 2e9)
    fail(Status::data, "{}: a MAT file holds at most 2 GB in a variable; use HDF5", name);
  std::vector<mat_uint32_t> starts(a.starts.begin(), a.starts.end());
  std::vector<mat_uint32_t> indices(a.indices.begin(), a.indices.end());
  std::array<std::vector<double>, 2> parts;
  for (std::size_t i = 0; i < a.values.data.size(); ++i)
    parts[i % a.parts()].push_back(a.values.data[i]);
  mat_complex_split_t both{parts[0].data(), parts[1].data()};
  const auto entries = static_cast<mat_uint32_t>(a.entries());
  mat_sparse_t sparse{entries,
                      indices.data(),
                      entries,
                      starts.data(),
                      static_cast<mat_uint32_t>(starts.size()),
                      entries,
                      a.parts() == 2 ? static_cast<void*>(&both) : parts[0].data()};
  std::array sizes{static_cast<std::size_t>(a.columns), static_cast<std::size_t>(a.rows())};
  listen_to_matio();
  const std::string title = fmt::format("MATLAB 5.0 MAT-file, {}", written_by());
  MatFile file(Mat_CreateVer(path.c_str(), title.c_str(), MAT_FT_MAT5), Mat_Close);
  const MatVariable variable(
      Mat_VarCreate("A", MAT_C_SPARSE, MAT_T_DOUBLE, 2, sizes.data(), &sparse,
                    MAT_F_DONT_COPY_DATA | (a.parts() == 2 ? MAT_F_COMPLEX : 0)),
      Mat_VarFree);
  const bool written = file && Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) == 0;
  file.reset();
  // The library does not notice a full disk.
  if (!written || InputFile(path).size() < 128 + (4 + 8 * a.parts()) * a.entries() + 4 * a.rows())
    fail(Status::data, "{}: it cannot be written whole; the disk may be full", name);
}

}  // namespace recko::io
