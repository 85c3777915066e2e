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
  EXCEPT core/anderson/cusolver.cpp
  CORE_LIBRARIES ${RECKO_LAPACKE_LIBRARY} ${LAPACK_LIBRARIES} ${RECKO_FFTW_LIBRARY})
target_include_directories(recko_anderson_core SYSTEM PRIVATE
  ${RECKO_LAPACKE_INCLUDE} ${RECKO_FFTW_INCLUDE})

if(RECKO_CUDA)
  set(RECKO_CUSOLVER_ROOT "" CACHE PATH "A CUDA toolkit to take cuSOLVER from, if not Kokkos's")
  add_library(recko_anderson_cusolver STATIC ${PROJECT_SOURCE_DIR}/core/anderson/cusolver.cpp)
  target_link_libraries(recko_anderson_cusolver PRIVATE recko_anderson_core CUDA::cudart)
  if(RECKO_CUSOLVER_ROOT)
    target_include_directories(recko_anderson_cusolver SYSTEM BEFORE PRIVATE
      ${RECKO_CUSOLVER_ROOT}/include)
    target_link_libraries(recko_anderson_cusolver PRIVATE ${RECKO_CUSOLVER_ROOT}/lib64/libcusolver.so)
  else()
    target_link_libraries(recko_anderson_cusolver PRIVATE CUDA::cusolver)
  endif()
  target_link_libraries(recko_anderson_core PRIVATE recko_anderson_cusolver)
  target_compile_definitions(recko_anderson_core PRIVATE RECKO_CUSOLVER)
endif()

recko_uses(LAPACKE PKG_CONFIG lapacke)
recko_uses(FFTW GPL PKG_CONFIG fftw3)
