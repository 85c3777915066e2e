# Each job other than PET is an option, with its own targets and libraries.
option(RECKO_SOLVE "Build the jobs solve and microwave" ON)
option(RECKO_TRACKS "Build the job tracks" ON)
option(RECKO_ANDERSON "Build the job anderson" ON)
option(RECKO_NAS "Build the job nas" ON)

# Sets `result` to the sources in these folders and below, so that a new file needs no entry.
function(recko_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Kokkos swaps the compiler for nvcc only where that is a command's first word, so a launcher such
# as ccache would leave CUDA files to the host's compiler. This puts nvcc behind the launcher.
function(recko_launch_kokkos_compiler target)
  get_property(rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER OR NOT rule MATCHES "kokkos_launch_compiler ([^ ]+)")
    return()
  endif()
  list(JOIN CMAKE_CXX_COMPILER_LAUNCHER " " launcher)
  set(script ${PROJECT_BINARY_DIR}/launch_kokkos_compiler.sh)
  # nvcc -E shows only the code for the GPU, so ccache must judge by the files and not by that.
  file(WRITE ${script} "shift\nCCACHE_DEPEND=1 exec ${launcher} ${CMAKE_MATCH_1} \"$@\"\n")
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "sh;${script}")
endfunction()

# recko_job(NAME [KERNELS file...] [CORE source...] [IO source...] APP source... [EXCEPT file...]
#           [CORE_LIBRARIES library...] [IO_LIBRARIES library...])
# makes recko_NAME_kernels, _core, _io and _app. A source is a file or a folder, and paths start at
# the project's root. The kernels and the files in EXCEPT are left out of the folders.
function(recko_job name)
  cmake_parse_arguments(PARSE_ARGV 1 job "" "" "KERNELS;CORE;IO;APP;EXCEPT;CORE_LIBRARIES;IO_LIBRARIES")
  set(target recko_${name})
  list(TRANSFORM job_EXCEPT PREPEND ${PROJECT_SOURCE_DIR}/)
  foreach(layer IN ITEMS KERNELS CORE IO APP)
    string(TOLOWER ${target}_${layer} library)
    list(TRANSFORM job_${layer} PREPEND ${PROJECT_SOURCE_DIR}/)
    list(TRANSFORM job_${layer} APPEND /*.cpp REGEX "/[a-z_]+$")
    if(job_${layer})
      file(GLOB job_${layer} CONFIGURE_DEPENDS ${job_${layer}})
      list(REMOVE_ITEM job_${layer} ${job_EXCEPT})
      list(APPEND job_EXCEPT ${job_${layer}})
      add_library(${library} STATIC ${job_${layer}})
      set_target_properties(${library} PROPERTIES UNITY_BUILD ON)
      target_link_libraries(${library} PUBLIC recko_base)
    else()
      add_library(${library} INTERFACE)
    endif()
  endforeach()
  if(job_KERNELS)
    target_link_libraries(${target}_kernels PUBLIC recko_core PRIVATE Kokkos::kokkos)
    recko_launch_kokkos_compiler(${target}_kernels)
  endif()
  if(job_CORE)
    target_link_libraries(${target}_core PUBLIC recko_core PRIVATE ${job_CORE_LIBRARIES})
  endif()
  if(job_IO)
    target_link_libraries(${target}_io PUBLIC recko_io PRIVATE ${job_IO_LIBRARIES})
  endif()
  target_link_libraries(${target}_core INTERFACE ${target}_kernels)
  target_link_libraries(${target}_app PUBLIC ${target}_core ${target}_io recko_app)

  string(TOUPPER ${name} upper)
  target_link_libraries(recko PRIVATE ${target}_app)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/app/jobs/table.cpp TARGET_DIRECTORY recko
    APPEND PROPERTY COMPILE_DEFINITIONS RECKO_WITH_${upper})
  set_property(GLOBAL APPEND PROPERTY recko_jobs ${name})
endfunction()

set(RECKO_CUSOLVER_ROOT "" CACHE PATH "A CUDA toolkit to take cuSOLVER and cuBLAS from, if not Kokkos's")

# Links a target that has no Kokkos in it with the named libraries of CUDA.
function(recko_link_cuda_maths target)
  target_link_libraries(${target} PRIVATE CUDA::cudart)
  if(RECKO_CUSOLVER_ROOT)
    target_include_directories(${target} SYSTEM BEFORE PRIVATE ${RECKO_CUSOLVER_ROOT}/include)
    list(TRANSFORM ARGN REPLACE "^.+$" "${RECKO_CUSOLVER_ROOT}/lib64/lib\\0.so")
  else()
    list(TRANSFORM ARGN PREPEND CUDA::)
  endif()
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()
