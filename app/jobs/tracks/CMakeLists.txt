recko_job(tracks
  KERNELS core/tracks/helix_kernels.cpp core/tracks/hough_kernels.cpp core/tracks/kalman_kernels.cpp
  CORE core/tracks
  IO io/tracks
  APP app/jobs/tracks
  IO_LIBRARIES nlohmann_json::nlohmann_json)
