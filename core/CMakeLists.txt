add_library(recko_base STATIC base/format.cpp base/large_vector.cpp device/gpu_status.cpp)
target_link_libraries(recko_base PUBLIC recko_options fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

# The files that include Kokkos.
add_library(recko_kernels STATIC
  device/array.cpp
  device/bandwidth.cpp
  device/histogram.cpp
  device/probes.cpp
  device/runtime.cpp
  pet/image_kernels.cpp
  pet/poisson.cpp
  pet/prior.cpp
  pet/slab_kernels.cpp
  pet/svrg_kernels.cpp
  sparse/csr_atomic.cpp
  sparse/csr_kokkos_kernels.cpp
  sparse/slice_kernels.cpp)
target_link_libraries(recko_kernels PUBLIC recko_base PRIVATE Kokkos::kokkos Kokkos::kokkoskernels)
recko_launch_kokkos_compiler(recko_kernels)

add_library(recko_core STATIC
  device/blas.cpp
  device/random.cpp
  parallel/communicator.cpp
  parallel/harvest.cpp
  parallel/launcher.cpp
  parallel/mailbox.cpp
  parallel/partition.cpp
  parallel/sharing.cpp
  parallel/task_farm.cpp
  parallel/workers.cpp
  pet/attenuation.cpp
  pet/derived_rows.cpp
  pet/detector_model.cpp
  pet/device_tracer.cpp
  pet/event_rows.cpp
  pet/fbp.cpp
  pet/fbp_solver.cpp
  pet/host_tracer.cpp
  pet/likelihood.cpp
  pet/lines.cpp
  pet/matrix_free.cpp
  pet/osem.cpp
  pet/pair_lines.cpp
  pet/pair_sensitivity.cpp
  pet/phantom.cpp
  pet/placement.cpp
  pet/plan.cpp
  pet/post_filter.cpp
  pet/randoms.cpp
  pet/ray_models.cpp
  pet/regions.cpp
  pet/row_loader.cpp
  pet/scanners.cpp
  pet/simulation.cpp
  pet/sinogram_lines.cpp
  pet/sinogram_pairs.cpp
  pet/slab_cutter.cpp
  pet/speed.cpp
  pet/subsets.cpp
  pet/svrg.cpp
  pet/symmetry.cpp
  pet/system.cpp
  pet/tof.cpp
  pet/tube_model.cpp
  sparse/assembly.cpp
  sparse/coded_rows.cpp
  sparse/column_space.cpp
  sparse/csr.cpp
  sparse/fused_layout.cpp
  sparse/layouts.cpp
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
target_link_libraries(recko_core PUBLIC recko_kernels
  PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})

if(RECKO_CUDA)
  target_sources(recko_core PRIVATE sparse/csr_cusparse.cpp)
  target_link_libraries(recko_core PRIVATE CUDA::cusparse)
  target_compile_definitions(recko_core PUBLIC RECKO_CUSPARSE)
endif()
