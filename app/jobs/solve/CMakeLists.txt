find_package(Threads REQUIRED)
find_package(LAPACK REQUIRED)
find_path(RECKO_MUMPS_INCLUDE zmumps_c.h PATH_SUFFIXES mumps MUMPS REQUIRED)
find_path(RECKO_UMFPACK_INCLUDE umfpack.h PATH_SUFFIXES suitesparse REQUIRED)
find_path(RECKO_MATIO_INCLUDE matio.h REQUIRED)
foreach(library IN ITEMS smumps dmumps cmumps zmumps umfpack matio)
  find_library(RECKO_${library}_LIBRARY ${library} REQUIRED)
endforeach()

# All that the readers need of the core, so that they link without Kokkos.
add_library(recko_sparse_matrix STATIC ${PROJECT_SOURCE_DIR}/core/solvers/sparse_matrix.cpp)
target_link_libraries(recko_sparse_matrix PUBLIC recko_base)

# The job microwave is built on these solvers, and comes with them.
recko_job(solve
  KERNELS core/microwave/csi_kernels.cpp core/solvers/block_kernels.cpp
  CORE core/elements core/microwave core/solvers core/parallel/library_ranks.cpp
  IO io/microwave io/systems
  APP app/jobs/microwave app/jobs/solve app/solvers
  EXCEPT core/solvers/cusparse_solver.cpp core/solvers/sparse_matrix.cpp
  CORE_LIBRARIES recko_sparse_matrix
    ${RECKO_smumps_LIBRARY} ${RECKO_dmumps_LIBRARY} ${RECKO_cmumps_LIBRARY}
    ${RECKO_zmumps_LIBRARY} ${RECKO_umfpack_LIBRARY} ${LAPACK_LIBRARIES}
    MPI::MPI_CXX Threads::Threads
  IO_LIBRARIES recko_sparse_matrix ${RECKO_matio_LIBRARY} ZLIB::ZLIB)
target_include_directories(recko_solve_core SYSTEM PRIVATE
  ${RECKO_MUMPS_INCLUDE} ${RECKO_UMFPACK_INCLUDE})
target_include_directories(recko_solve_io SYSTEM PRIVATE ${RECKO_MATIO_INCLUDE})

recko_uses(MUMPS HEADER ${RECKO_MUMPS_INCLUDE}/zmumps_c.h MACROS MUMPS_VERSION)
recko_uses(UMFPACK GPL HEADER ${RECKO_UMFPACK_INCLUDE}/umfpack.h
  MACROS UMFPACK_MAIN_VERSION UMFPACK_SUB_VERSION UMFPACK_SUBSUB_VERSION)
recko_uses(matio HEADER ${RECKO_MATIO_INCLUDE}/matio_pubconf.h MACROS MATIO_VERSION_STR)

if(RECKO_CUDA)
  target_sources(recko_solve_core PRIVATE ${PROJECT_SOURCE_DIR}/core/solvers/cusparse_solver.cpp)
  target_link_libraries(recko_solve_core PRIVATE CUDA::cusparse recko_solve_cublas)
  add_library(recko_solve_cublas STATIC ${PROJECT_SOURCE_DIR}/core/device/cublas_product.cpp)
  target_link_libraries(recko_solve_cublas PRIVATE recko_base)
  recko_link_cuda_maths(recko_solve_cublas cublas)
endif()
