// A vector load past the end of an array goes unnoticed until the array ends with its page.
#include <sys/mman.h>
#include <unistd.h>

#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

// A page of memory, before one that cannot be touched.
class LastPage {
 public:
  LastPage() { REQUIRE(mprotect(start_ + size_, size_, PROT_NONE) == 0); }
  ~LastPage() { munmap(start_, 2 * size_); }
  LastPage(const LastPage&) = delete;
  LastPage& operator=(const LastPage&) = delete;

  Tensor ending_with(const Tensor& x) const {
    const View view = dense_view(x.type(), start_ + size_ - x.type().bytes());
    kernels::copy(x.view(), view);
    return x.window(view);
  }

 private:
  Index size_ = sysconf(_SC_PAGESIZE);
  char* start_ = static_cast<char*>(
      mmap(nullptr, 2 * size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

Tensors through_every_kernel(const Tensor& x) {
  Tensors results{x + x,
                  x < 0,
                  where(x > 0, x, x),
                  dense(transpose(x)),
                  concat({x, x}),
                  sum(x),
                  sum(x, 0),
                  sum(x, 1),
                  max(x, 0),
                  max(x, 1),
                  exp(x),
                  argmax(x, 0),
                  argmax(x, 1),
                  cast(x, DType::float32)};
  if (is_floating(x.dtype())) {
    results.insert(results.end(), {softmax(x), matmul(x, transpose(x)), matmul(transpose(x), x),
                                   matmul(x, select(x, 0, -1)), matmul(select(x, 1, -1), x)});
  }
  return results;
}

}  // namespace

TEST_CASE("no kernel touches memory past the end of its input") {
  const LastPage page;
  Rng rng(1);
  on_every_target([&] {
    for (const DType dtype : {DType::float32, DType::float64, DType::int64, DType::boolean}) {
      for (const Shape& shape : {Shape{1, 1}, Shape{3, 5}, Shape{17, 3}, Shape{9, 19}}) {
        const Tensor x = cast(floor(3 * rng.normal(shape)), dtype);
        const Tensors expected = through_every_kernel(x);
        const Tensors found = through_every_kernel(page.ending_with(x));
        for (std::size_t i = 0; i < found.size(); ++i) CHECK(same_bits(found[i], expected[i]));
      }
    }
  });
}
