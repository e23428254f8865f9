#include <reel/engine/random/rng.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/tests/support/testing.hpp>

extern "C" void omp_set_num_threads(int count);
extern "C" int omp_get_max_threads();

namespace reel::testing {

TEST_CASE("LAPACK leaves the caller's OpenMP thread count as it was") {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  linalg::svd(Rng(1).normal({40, 40}));
  CHECK(omp_get_max_threads() == 5);
  omp_set_num_threads(before);
}

}  // namespace reel::testing
