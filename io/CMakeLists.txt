add_library(recko_io STATIC
  checkpoint.cpp
  csr4.cpp
  deck.cpp
  deck_reader.cpp
  file.cpp
  formats.cpp
  hdf5.cpp
  interfile.cpp
  interfile_header.cpp
  matrix_hdf5.cpp
  matrix_market.cpp
  memory.cpp
  numbers.cpp
  picture.cpp
  read_any.cpp
  recko_file.cpp
  schema.cpp
  stored_rows.cpp
  text.cpp
  write_any.cpp)
target_link_libraries(recko_io
  PUBLIC recko_base
  PRIVATE HDF5::HDF5 PNG::PNG tomlplusplus::tomlplusplus)
set_source_files_properties(recko_file.cpp PROPERTIES
  COMPILE_DEFINITIONS RECKO_VERSION="${PROJECT_VERSION}")
