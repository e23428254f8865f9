// How many cores this process may keep busy.
#pragma once

namespace reel::kernels {

constexpr int max_threads = 256;

// By its affinity and its container's quota, and at least 1.
int usable_cores();

// Under mpirun: the ranks, with this one, that may run on its cores, and that share its quota.
struct Sharers {
  int of_cores = 1;
  int of_machine = 1;
};
void share_cores(const Sharers& sharers);

}  // namespace reel::kernels
