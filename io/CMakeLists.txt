recko_sources(sources files tables hdf5 deck pictures matrices pet)
add_library(recko_io STATIC ${sources})
target_link_libraries(recko_io
  PUBLIC recko_base
  PRIVATE HDF5::HDF5 recko_cairo recko_nifti ZLIB::ZLIB tomlplusplus::tomlplusplus
          liblzf::liblzf Iconv::Iconv)
set_source_files_properties(hdf5/recko_file.cpp PROPERTIES
  COMPILE_DEFINITIONS RECKO_VERSION="${PROJECT_VERSION}")
