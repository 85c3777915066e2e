add_library(recko_io STATIC
  canvas.cpp
  castor_events.cpp
  castor_scanner.cpp
  chart.cpp
  checkpoint.cpp
  column_names.cpp
  crystal_map.cpp
  csr4.cpp
  deck.cpp
  deck_reader.cpp
  event_table.cpp
  events_hdf5.cpp
  file.cpp
  formats.cpp
  frame_files.cpp
  geometry_hdf5.cpp
  hdf5.cpp
  hdf5_attributes.cpp
  hdf5_output.cpp
  hdf5_storage.cpp
  html.cpp
  input_ledger.cpp
  interfile_header.cpp
  interfile_image.cpp
  interfile_sinogram.cpp
  interfile_writer.cpp
  keyed_header.cpp
  lzf.cpp
  market_parser.cpp
  matrix_hdf5.cpp
  matrix_market.cpp
  memory.cpp
  nifti.cpp
  nifti_writer.cpp
  numbers.cpp
  outputs.cpp
  picture.cpp
  read_any.cpp
  read_events.cpp
  recko_file.cpp
  schema.cpp
  sparse_group.cpp
  stored_rows.cpp
  table_columns.cpp
  table_fields.cpp
  tagged_events.cpp
  text.cpp
  text_table.cpp
  toml_file.cpp
  wildcards.cpp
  write_any.cpp)
target_link_libraries(recko_io
  PUBLIC recko_base
  PRIVATE HDF5::HDF5 PNG::PNG recko_nifti ZLIB::ZLIB tomlplusplus::tomlplusplus)
set_source_files_properties(recko_file.cpp PROPERTIES
  COMPILE_DEFINITIONS RECKO_VERSION="${PROJECT_VERSION}")
