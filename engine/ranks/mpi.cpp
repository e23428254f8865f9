// The only file that knows MPI. REEL_HAS_MPI is defined for it alone.
#ifdef REEL_HAS_MPI
#define OMPI_SKIP_MPICXX  // the C++ bindings are another library
#include <mpi.h>
#endif
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/cores.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel {
namespace {

// Starting MPI takes far longer than starting Reel, so the launcher's word is taken first.
bool is_one_of_several() {
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  return count != nullptr && std::string_view(count) != "1";
}

#ifdef REEL_HAS_MPI
constexpr Index most_at_once = Index{1} << 30;  // MPI counts in an int

class Mpi final : public Link {
 public:
  Mpi() {
    int threading = 0;
    MPI_Initialized(&started_by_user_);
    if (started_by_user_ == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);  // apart from the user's own messages
    MPI_Comm_rank(world_, &rank);
    MPI_Comm_size(world_, &count);
    share_cores();
  }

  ~Mpi() override {
    MPI_Barrier(world_);  // no rank is shutting MPI down while another ends them all
    MPI_Comm_free(&world_);
    if (started_by_user_ == 0) MPI_Finalize();
  }

  void sum(const View& floats) override {
    const Index size = floats.shape.elements();
    for (Index done = 0; done < size; done += most_at_once, ++sums) {
      MPI_Allreduce(MPI_IN_PLACE, static_cast<char*>(floats.data) + done * size_of(floats.dtype),
                    static_cast<int>(std::min(size - done, most_at_once)),
                    floats.dtype == DType::float32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, world_);
    }
  }

  void broadcast(std::string& bytes, int sender) override {
    Index size = std::ssize(bytes);
    MPI_Bcast(&size, 1, MPI_INT64_T, sender, world_);
    bytes.resize(size);
    for (Index done = 0; done < size; done += most_at_once) {
      MPI_Bcast(&bytes[done], static_cast<int>(std::min(size - done, most_at_once)), MPI_CHAR,
                sender, world_);
    }
  }

  std::string pass_on(std::string_view text) override {
    std::array<char, 1024> received{};
    MPI_Sendrecv(text.data(), static_cast<int>(text.size()), MPI_CHAR, (rank + 1) % count, 0,
                 received.data(), received.size() - 1, MPI_CHAR, (rank + count - 1) % count, 0,
                 world_, MPI_STATUS_IGNORE);
    return received.data();
  }

  void end_all_ranks() override { MPI_Abort(world_, 2); }

 private:
  // mpirun binds a rank to a core, to a socket or to nothing, so each core's users are counted.
  void share_cores() const {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    std::vector<int> users(CPU_SETSIZE);
    for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &cores) ? 1 : 0;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    kernels::Sharers sharers;
    MPI_Comm_size(machine, &sharers.of_machine);
    MPI_Comm_free(&machine);
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores)) sharers.of_cores = std::max(sharers.of_cores, users[core]);
    }
    kernels::share_cores(sharers);
  }

  int started_by_user_ = 0;
  MPI_Comm world_ = MPI_COMM_NULL;
};

std::unique_ptr<Link> connect() { return std::make_unique<Mpi>(); }
#else
std::unique_ptr<Link> connect() {
  fail("Ranks",
       "this program was built without MPI, so every rank would do all the work and write the same "
       "files. Start it without mpirun, or install libopenmpi-dev and build it again.");
}
#endif

}  // namespace

Ranks::Ranks() {
  if (!is_one_of_several()) return;
  static bool was_made = false;
  if (was_made) fail("Ranks", "can be made only once. Make it at the start of main.");
  link_ = connect();
  was_made = true;
  Link::current() = link_.get();
  if (link_->rank > 0 && !std::freopen("/dev/null", "w", stdout)) link_->end_all_ranks();

  // Ranks decide alike only if they round alike, and the bits depend on these two.
  link_->meet(fmt::format("the start, on a processor with {} and {} KiB of L2 cache", simd_target(),
                          kernels::level2_cache_bytes() / 1024));
}

Ranks::~Ranks() {
  if (!link_) return;
  static_cast<void>(std::fflush(stdout));
  link_->meet(std::uncaught_exceptions() > 0 ? "an exception" : "the end of the program");
  Link::current() = nullptr;
}

}  // namespace reel
