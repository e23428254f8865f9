// Running a test case, or the `reel` program, on ranks of this machine.
#pragma once

#include <optional>
#include <reel/apps/report/process.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

bool is_built_with_mpi();
bool has_mpi();  // the same, but if not it says that the check is skipped

app::ProcessResult mpirun(int ranks, const std::vector<std::string>& command,
                          const std::string& input = "");

// Starts this test case again under mpirun, where it runs `body` after making a Ranks. Returns the
// outcome, or nothing if MPI is absent or this is one of those ranks.
std::optional<app::ProcessResult> run_on_ranks(int ranks, const std::function<void()>& body);

// The same, for a body whose checks must all pass.
void check_on_ranks(int ranks, const std::function<void()>& body);

// What one process gets.
template <class Work>
auto alone(const Work& work) {
  const Alone alone;
  return work();
}

}  // namespace reel::testing
