// What a compiled training step promises: no allocation, the same bits on any number of threads,
// and working memory that does not grow with the data.
#include <atomic>
#include <cstdlib>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/kernels/sanitizer.hpp>
#include <reel/nn/nn.hpp>
#include <reel/tests/support/testing.hpp>

#ifndef REEL_ADDRESS_SANITIZER  // which has an operator new of its own
namespace {

std::atomic<long> allocations = 0;

void* counted(std::size_t bytes, std::size_t alignment) {
  ++allocations;
  void* block = nullptr;
  if (posix_memalign(&block, alignment, bytes) != 0) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(std::size_t bytes) { return counted(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return counted(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
#endif

namespace reel::testing {
namespace {

Tensor loss(const nn::Mlp& model, const Tensor& points) {
  Tape tape;
  const Tensor x = tape.watch(points);
  const Tensor u = model(x);
  const Tensor u_x = derivative(u, x, 0);
  return mean(square(derivative(u, x, 1) + u * u_x - 0.1 * derivative(u_x, x, 0) - 1));
}

Tensor train_step(nn::Mlp& model, nn::Adam& adam, const Tensor& points) {
  const auto [value, gradient] = value_and_grad(loss, model, points);
  adam.update(model, gradient);
  return value;
}

struct Training {
  Rng rng{1};
  nn::Mlp model{{2, 13, 21, 1}, rng};
  nn::Adam adam{model};
  Tensor points = rng.normal({3001, 2});

  template <class Step>
  Tensor after(int steps, const Step& step) {
    for (int i = 0; i < steps; ++i) step(model, adam, points);
    return flatten_parameters(model);
  }
};

}  // namespace

TEST_CASE("compiled training follows eager training, with the same bits on any number of threads") {
  Tensor serial;
  with_threads(1, [&] { serial = Training().after(5, compile(train_step)); });
  CHECK(close(serial, Training().after(5, train_step), 1e-9));
  for (int threads : {2, 6}) {
    with_threads(threads,
                 [&] { CHECK(same_bits(Training().after(5, compile(train_step)), serial)); });
  }
}

#ifndef REEL_ADDRESS_SANITIZER  // which turns off the recycling of small blocks
TEST_CASE("a replayed step allocates nothing") {
  Training training;
  const auto step = compile(train_step);
  training.after(3, step);
  const long before = allocations;
  for (int i = 0; i < 10; ++i) step(training.model, training.adam, training.points);
  CHECK(allocations == before);
}
#endif

TEST_CASE("working memory does not grow with the number of points") {
  const Training training;
  const auto bytes = [&](Index points) {
    const auto entry =
        compile(train_step).record({}, training.model, training.adam, zeros({points, 2}));
    return entry->program().plan().arena_bytes();
  };
  CHECK(bytes(10000000) == bytes(100000));
  CHECK(bytes(10000000) < Index{thread_count()} * 4000000);
}

TEST_CASE("a model that could also be cut along its width is cut along its rows") {
  const auto gradient = compile([](In weight, In x) {
    return grad([&](In at) { return sum(square(tanh(matmul(x, at)))); }, weight);
  });
  const auto entry = gradient.record({}, zeros({4, 32}), zeros({1000000, 4}));
  CHECK(entry->program().plan().arena_bytes() < Index{thread_count()} * 4000000);
}

}  // namespace reel::testing
