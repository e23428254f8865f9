#include <cstdlib>
#include <filesystem>
#include <reel/tests/ranks/mpirun.hpp>

namespace reel::testing {

bool is_built_with_mpi() { return REEL_TEST_MPI != 0; }

bool has_mpi() {
  if (!is_built_with_mpi()) fmt::print("skipped: checks under mpirun, as this build has no MPI\n");
  return is_built_with_mpi();
}

// The ranks talk through shared memory only, and may be root's, on fewer cores than ranks.
app::ProcessResult mpirun(int ranks, const std::vector<std::string>& command,
                          const std::string& input) {
  std::vector<std::string> words{"env",
                                 "OMPI_MCA_plm=isolated",
                                 "OMPI_MCA_btl=self,vader",
                                 "OMPI_MCA_btl_vader_single_copy_mechanism=none",
                                 "OMPI_MCA_pml=ob1",
                                 "OMPI_MCA_oob_tcp_if_include=lo",
                                 "OMPI_MCA_mpi_yield_when_idle=1",
                                 "OMPI_MCA_odls_base_sigkill_timeout=0",
                                 "mpirun",
                                 "--allow-run-as-root",
                                 "--oversubscribe",
                                 "--bind-to",
                                 "none",
                                 "--timeout",
                                 "120",
                                 "-np",
                                 std::to_string(ranks)};
  words.insert(words.end(), command.begin(), command.end());
  return app::Process(words, input).wait();
}

std::optional<app::ProcessResult> run_on_ranks(int ranks, const std::function<void()>& body) {
  if (std::getenv("REEL_TEST_ON_RANKS") != nullptr) {
    const Ranks joined;
    REQUIRE(rank_count() == ranks);
    body();
    return {};
  }
  if (!has_mpi()) return {};
  return mpirun(ranks,
                {"env", "REEL_TEST_ON_RANKS=1", std::filesystem::canonical("/proc/self/exe"),
                 std::string("--test-case=") + doctest::getContextOptions()->currentTest->m_name,
                 "--out=/dev/stderr", "--no-colors"});
}

void check_on_ranks(int ranks, const std::function<void()>& body) {
  if (const auto result = run_on_ranks(ranks, body)) {
    CHECK_MESSAGE(result->status == 0, result->errors);
    CHECK_MESSAGE(result->errors.find("1 passed") != std::string::npos, result->errors);
  }
}

}  // namespace reel::testing
