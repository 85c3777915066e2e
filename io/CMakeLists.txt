recko_sources(sources files tables hdf5 deck pictures matrices pet)
# Each optional library has files that use it, and one that stands in for them.
set(with_DICOM /dcmtk_)
set(without_DICOM /no_dcmtk)
set(with_ROOT /gate_tree)
set(without_ROOT /no_root)
set_source_files_properties(pet/gate/gate_tree.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-isystem;${root_incdir}")
foreach(library IN ITEMS DICOM ROOT)
  if(RECKO_${library})
    list(FILTER sources EXCLUDE REGEX ${without_${library}})
  else()
    list(FILTER sources EXCLUDE REGEX ${with_${library}})
  endif()
endforeach()

file(READ pet/petsird/schema.json schema)
file(READ pet/pictures/viewer.js viewer)
configure_file(pet/texts.cpp.in texts.cpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pet/petsird/schema.json pet/pictures/viewer.js)

add_library(recko_io STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/texts.cpp)
target_link_libraries(recko_io
  PUBLIC recko_base
  PRIVATE HDF5::HDF5 recko_cairo recko_nifti ZLIB::ZLIB OpenSSL::Crypto tomlplusplus::tomlplusplus
          liblzf::liblzf Iconv::Iconv nlohmann_json::nlohmann_json Threads::Threads recko_optional)
set_source_files_properties(hdf5/recko_file.cpp PROPERTIES
  COMPILE_DEFINITIONS RECKO_VERSION="${PROJECT_VERSION}")
