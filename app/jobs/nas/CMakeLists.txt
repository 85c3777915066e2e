if(NOT RECKO_CUDA)
  set(without_cub core/nas/cub_sort.cpp)
endif()

recko_job(nas
  KERNELS
    core/nas/cg_kernels.cpp
    core/nas/dt_kernels.cpp
    core/nas/is_kernels.cpp
    core/sparse/csr/panel_kernels.cpp
    core/nas/cub_sort.cpp
  CORE core/nas core/parallel/exchange.cpp core/sparse/csr/panel_matrix.cpp
  APP app/jobs/nas
  EXCEPT ${without_cub}
  CORE_LIBRARIES MPI::MPI_CXX)

# DT compares and truncates its products, so every backend must round them alike. As a library that
# is linked last, these flags follow those of recko_options.
add_library(recko_nas_rounding INTERFACE)
target_compile_options(recko_nas_rounding INTERFACE
  -ffp-contract=off $<$<BOOL:${RECKO_CUDA}>:--fmad=false>)
target_link_libraries(recko_nas_kernels PRIVATE recko_nas_rounding)
