#include <reel/apps/frame/command.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel::app {
namespace {

struct Info : Command {
  void run(Session& session) override {
    session.figure("version", version());
    session.figure("simd", simd_target());
    session.figure("blas", blas_description());
    session.figure("threads", thread_count());
    session.figure("ranks", rank_count());
  }
};

const bool registered = add_command<Info>({
    .name = "info",
    .summary = "The version, SIMD target, BLAS kernel, threads and MPI ranks in use",
    .example = "reel info --json",
    .writes_files = false,
});

}  // namespace
}  // namespace reel::app
