reel_sources(sources benchmarks)
add_executable(reel-bench ${sources})
reel_configure(reel-bench)
target_link_libraries(reel-bench PRIVATE reel::reel CLI11::CLI11 nlohmann_json::nlohmann_json)
