add_library(recko_base STATIC base/format.cpp base/large_vector.cpp device/gpu_status.cpp)
target_link_libraries(recko_base PUBLIC recko_options fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

# The files that include Kokkos.
set(kernels
  device/array.cpp
  device/bandwidth.cpp
  device/histogram.cpp
  device/probes.cpp
  device/runtime.cpp
  device/scan.cpp
  pet/image/anatomy.cpp
  pet/image/image_kernels.cpp
  pet/image/prior.cpp
  pet/image/varying_blur.cpp
  pet/image/warp.cpp
  pet/motion/registration.cpp
  pet/motion/survival.cpp
  pet/photons/tracker_kernel.cpp
  pet/scatter/point_kernels.cpp
  pet/scatter/scatter_table.cpp
  pet/sensitivity/device_columns.cpp
  pet/solvers/fbp_kernels.cpp
  pet/solvers/step_kernels.cpp
  pet/system/poisson.cpp
  pet/streams/device_events.cpp
  pet/streams/event_kernels.cpp
  pet/tracing/slab_kernels.cpp
  sparse/csr/csr_atomic.cpp
  sparse/csr/csr_kokkos_kernels.cpp
  sparse/layouts/bundle_kernels.cpp
  sparse/layouts/slice_kernels.cpp
  sparse/layouts/slot_table.cpp
  sparse/layouts/wide_slices.cpp)
add_library(recko_kernels STATIC ${kernels})
target_link_libraries(recko_kernels PUBLIC recko_base PRIVATE Kokkos::kokkos Kokkos::kokkoskernels)
recko_launch_kokkos_compiler(recko_kernels)
if(RECKO_CUDA)  # Kernels may call what is constexpr, such as std::array and std::min.
  target_compile_options(recko_kernels PRIVATE --expt-relaxed-constexpr)
endif()

recko_sources(sources pet sparse/rows sparse/layouts)
list(REMOVE_ITEM sources ${kernels})
# In a tuned build the inner loops stay apart, so that what is inlined in one depends on no other.
if(NOT CMAKE_UNITY_BUILD)
  set(hot ${sources})
  list(FILTER hot INCLUDE REGEX "^sparse/|/tracing/|/streams/|_model[.]|/sensitivity/|point_sums")
  set_source_files_properties(${hot} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
add_library(recko_core STATIC ${sources}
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
  sparse/csr/csr.cpp)
target_link_libraries(recko_core PUBLIC recko_kernels
  PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})

if(RECKO_CUDA)
  target_sources(recko_core PRIVATE sparse/csr/csr_cusparse.cpp)
  target_link_libraries(recko_core PRIVATE CUDA::cusparse)
  target_compile_definitions(recko_core PUBLIC RECKO_CUSPARSE)
endif()
