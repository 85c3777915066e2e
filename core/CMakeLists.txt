add_library(recko_base STATIC base/format.cpp base/large_vector.cpp)
target_link_libraries(recko_base PUBLIC recko_options fmt::fmt)

# The files that include Kokkos.
add_library(recko_kernels STATIC
  device/array.cpp
  device/bandwidth.cpp
  device/runtime.cpp
  pet/poisson.cpp
  sparse/csr_atomic.cpp
  sparse/csr_kokkos_kernels.cpp
  sparse/slice_kernels.cpp)
target_link_libraries(recko_kernels PUBLIC recko_base PRIVATE Kokkos::kokkos Kokkos::kokkoskernels)

add_library(recko_core STATIC
  device/gpu_status.cpp
  device/random.cpp
  parallel/communicator.cpp
  parallel/partition.cpp
  parallel/sharing.cpp
  pet/lines.cpp
  pet/osem.cpp
  pet/phantom.cpp
  pet/plan.cpp
  pet/ray_models.cpp
  pet/scanner_lines.cpp
  pet/simulation.cpp
  pet/sinogram_lines.cpp
  pet/speed.cpp
  pet/subsets.cpp
  pet/symmetry.cpp
  pet/system.cpp
  pet/tube_model.cpp
  sparse/assembly.cpp
  sparse/coded_rows.cpp
  sparse/column_space.cpp
  sparse/csr.cpp
  sparse/fused_layout.cpp
  sparse/plain_layout.cpp
  sparse/projector.cpp
  sparse/row_order.cpp
  sparse/row_sorter.cpp
  sparse/segments.cpp
  sparse/slice_writer.cpp
  sparse/sliced_layout.cpp
  sparse/sorted_rows.cpp
  sparse/survey.cpp
  sparse/thread_images.cpp
  sparse/tiled_layout.cpp)
target_link_libraries(recko_core PUBLIC recko_kernels PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

if(RECKO_CUDA)
  target_sources(recko_core PRIVATE sparse/csr_cusparse.cpp)
  target_link_libraries(recko_core PRIVATE CUDA::cusparse)
  target_compile_definitions(recko_core PUBLIC RECKO_CUSPARSE)
endif()
