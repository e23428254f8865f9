#include <reel/apps/frame/command.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::app {
namespace {

struct Info : Command {
  void run(Session& session) override {
    session.figure("version", version());
    session.figure("simd", simd_target());
    session.figure("blas", blas_description());
    session.figure("threads", thread_count());
  }
};

const bool registered = add_command<Info>({
    .name = "info",
    .summary = "The version, SIMD target, BLAS kernel and threads in use",
    .example = "reel info --json",
    .writes_files = false,
});

}  // namespace
}  // namespace reel::app
