# The programs that bench/run starts. Only `./dev bench` builds them.
add_executable(bench_in_memory EXCLUDE_FROM_ALL in_memory.cpp)
target_link_libraries(bench_in_memory PRIVATE braid::braid braid_settings)

add_executable(bench_latency EXCLUDE_FROM_ALL latency.cpp)
target_link_libraries(bench_latency PRIVATE braid_settings)

add_custom_target(bench_programs DEPENDS braid braid_pass bench_in_memory bench_latency)
