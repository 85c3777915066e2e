# Kokkos sends only the targets that link it directly through nvcc, which keeps CUDA builds short.
find_package(Kokkos REQUIRED)
find_package(KokkosKernels REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package for nifti_clib names files that it does not install.
find_path(RECKO_NIFTI_INCLUDE nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(RECKO_NIFTI_LIBRARY nifti2 REQUIRED)
add_library(recko_nifti INTERFACE)
target_include_directories(recko_nifti SYSTEM INTERFACE ${RECKO_NIFTI_INCLUDE})
target_link_libraries(recko_nifti INTERFACE ${RECKO_NIFTI_LIBRARY})
foreach(package fmt CLI11 tomlplusplus nlohmann_json)
  find_package(${package} REQUIRED)
endforeach()

set(RECKO_CUDA OFF)
if("CUDA" IN_LIST Kokkos_DEVICES)
  set(RECKO_CUDA ON)
  find_package(CUDAToolkit REQUIRED)
endif()
if(RECKO_REQUIRE_BACKEND AND NOT RECKO_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "This preset needs Kokkos with ${RECKO_REQUIRE_BACKEND}, but the one in "
    "${Kokkos_DIR} has ${Kokkos_DEVICES}. Add another to CMAKE_PREFIX_PATH and configure with "
    "--fresh, or run cmake/bootstrap.sh.")
endif()
