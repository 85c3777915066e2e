find_package(LAPACK REQUIRED)
find_path(RECKO_LAPACKE_INCLUDE lapacke.h PATH_SUFFIXES openblas REQUIRED)
# Some builds of OpenBLAS have LAPACKE within them.
find_library(RECKO_LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)
find_path(RECKO_FFTW_INCLUDE fftw3.h REQUIRED)
find_library(RECKO_FFTW_LIBRARY fftw3 REQUIRED)

recko_job(anderson
  CORE core/anderson
  IO io/anderson
  APP app/jobs/anderson
  CORE_LIBRARIES ${RECKO_LAPACKE_LIBRARY} ${LAPACK_LIBRARIES} ${RECKO_FFTW_LIBRARY})
target_include_directories(recko_anderson_core SYSTEM PRIVATE
  ${RECKO_LAPACKE_INCLUDE} ${RECKO_FFTW_INCLUDE})

if(RECKO_CUDA)
  add_library(recko_anderson_cuda STATIC
    ${PROJECT_SOURCE_DIR}/core/anderson/cuda/cusolver.cpp
    ${PROJECT_SOURCE_DIR}/core/anderson/cuda/hybrid.cpp)
  add_library(recko_anderson_band STATIC ${PROJECT_SOURCE_DIR}/core/anderson/cuda/band_kernels.cpp)
  target_link_libraries(recko_anderson_band PRIVATE recko_options Kokkos::kokkos)
  recko_launch_kokkos_compiler(recko_anderson_band)
  target_link_libraries(recko_anderson_cuda PRIVATE recko_anderson_core recko_anderson_band)
  recko_link_cuda_maths(recko_anderson_cuda cusolver cublas)
  target_link_libraries(recko_anderson_core PRIVATE recko_anderson_cuda)
  target_compile_definitions(recko_anderson_core PRIVATE RECKO_CUSOLVER)
endif()

recko_uses(LAPACKE PKG_CONFIG lapacke)
recko_uses(FFTW GPL PKG_CONFIG fftw3)
