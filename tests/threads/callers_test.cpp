// A user's own threads may call Reel at once, and share tensors, models and compiled functions.
#include <future>
#include <latch>
#include <reel/engine/engine.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/tests/support/testing.hpp>
#include <thread>

// OpenBLAS hands its buffers from thread to thread under a lock that the sanitizer cannot see.
// NOLINTNEXTLINE(readability-identifier-naming): the thread sanitizer's name
extern "C" const char* __tsan_default_suppressions() { return "race:libopenblas"; }

namespace reel::testing {
namespace {

// Four callers run job(caller) together, and each must get the bits that it gets alone. They go
// first, so that they also meet in whatever is set up on first use.
void check_callers(const std::function<Tensor(Index)>& job) {
  constexpr Index callers = 4;
  with_threads(3, [&] {
    std::latch start(callers);
    std::vector<std::future<Tensor>> running;
    running.reserve(callers);
    for (Index caller = 0; caller < callers; ++caller) {
      running.push_back(std::async(std::launch::async, [&, caller] {
        start.arrive_and_wait();
        return job(caller);
      }));
    }
    for (const auto& result : running) result.wait();
    for (Index caller = 0; caller < callers; ++caller)
      CHECK(same_bits(running[caller].get(), job(caller)));
  });
}

Tensor loss(const nn::Mlp& model, const Tensor& x) { return mean(square(model(x) - 1)); }

Tensor train_step(nn::Mlp& model, nn::Adam& adam, const Tensor& x) {
  const auto [value, gradient] = value_and_grad(loss, model, x);
  adam.update(model, gradient);
  return value;
}

}  // namespace

TEST_CASE("each thread has a tape of its own, and they can all watch one tensor") {
  const Tensor shared = Rng(1).normal({40000});
  Tape outer;  // the other threads take what it records for a constant
  const Tensor watched = outer.watch(shared);
  check_callers([&](Index caller) {
    Tape tape;
    const Tensor x = tape.watch(shared);
    const Tensor slope = tape.gradient(sum(sin(caller * x) * watched), x);
    return tape.gradient(sum(slope), x);
  });
  CHECK(close(outer.gradient(sum(square(watched)), watched), 2 * shared));
}

TEST_CASE("threads train copies of one model with one compiled step, and leave the original") {
  Rng rng(1);
  const nn::Mlp original({2, 16, 16, 1}, rng);
  const Tensor before = flatten_parameters(original) + 0;
  const Tensor x = rng.normal({3001, 2});
  const auto step = compile(train_step);
  check_callers([&](Index caller) {
    nn::Mlp model = original;
    nn::Adam adam(model);
    for (int i = 0; i < 5; ++i) step(model, adam, x + caller);
    return flatten_parameters(model) + loss(original, x);
  });
  CHECK(same_bits(flatten_parameters(original), before));
}

TEST_CASE("a recording outlives its place in the cache while a thread replays it") {
  const auto total = compile([](In x) { return sum(exp(x)); });
  check_callers([&](Index caller) {
    Tensor result = scalar(0);
    for (Index length = 1; length < 40; ++length) result += total(ones({length + caller}));
    return result;
  });
}

TEST_CASE("threads factorise, multiply and transform at once") {
  const Tensor shared = Rng(1).normal({130, 130});
  const Tensor large = Rng(2).normal({620, 620}, DType::float32);  // goes to OpenBLAS
  const auto sparse = linalg::SparseMatrix::from_dense(relu(shared - 1));
  check_callers([&](Index caller) {
    const Tensor a = shared + caller;
    const Tensor positive = matmul(a, transpose(a)) + eye(130);
    const Index length = 100 + caller / 2;
    return concat({flatten(linalg::cholesky(positive)), flatten(linalg::solve(a, shared)),
                   flatten(linalg::qr(a).r), linalg::eigh(positive).values, linalg::svd(a).values,
                   flatten(linalg::irfft(linalg::rfft(slice(a, 1, 0, length)), length)),
                   flatten(sparse.times(a)), cast(sum(matmul(large, large), 0), DType::float64)});
  });
}

TEST_CASE("threads sample from one target at once") {
  const Tensor y = Rng(1).normal({30});
  const prob::Target target =
      prob::make_target([&](In mean) { return -0.5 * sum(square(y - mean)); }, zeros({1}));
  check_callers([&](Index caller) {
    Rng rng(caller);
    const auto algorithm = caller < 3 ? prob::Algorithm::nuts : prob::Algorithm::metropolis;
    return prob::sample(algorithm, target, rng, {.warmup = 60, .draws = 40}).free;
  });
}

TEST_CASE("the number of threads can change while others are at work") {
  Rng rng(1);
  const nn::Mlp model({2, 16, 1}, rng);
  const Tensor x = rng.normal({5000, 2});
  const auto slopes = [](const nn::Mlp& at, In points) {
    return flatten_parameters(grad(loss, at, points));
  };
  const auto compiled = compile(slopes);
  {
    const std::jthread meddler([](const std::stop_token& stop) {
      for (int round = 0; !stop.stop_requested(); ++round) {
        set_thread_count(1 + round % 5);
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    });
    check_callers([&](Index caller) {
      Tensor total = slopes(model, x + caller);
      for (int i = 0; i < 8; ++i) total += compiled(model, x + caller);
      return total;
    });
  }
  set_thread_count(0);
}

}  // namespace reel::testing
