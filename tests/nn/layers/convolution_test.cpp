#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

struct Case {
  Shape size, stride, padding, dilation;
  Tensor x;

  nn::Window window() const { return {stride, padding, dilation}; }
};

Index pick(Rng& rng, Index least, Index most) {
  return least + static_cast<Index>(rng.integers({}, most - least + 1).item());
}

Case random_case(Rng& rng, bool pooling) {
  Case drawn;
  Shape shape{pick(rng, 1, 3)};
  for (Index axes = pick(rng, 1, 3); axes > 0; --axes) {
    const Index size = pick(rng, 1, 3);
    const Index dilation = pooling ? 1 : pick(rng, 1, 2);
    drawn.size.push_back(size);
    drawn.stride.push_back(pick(rng, 1, 3));
    drawn.padding.push_back(pick(rng, 0, pooling ? size / 2 : 3));
    drawn.dilation.push_back(dilation);
    shape.push_back((size - 1) * dilation + pick(rng, 1, 5));
  }
  shape.push_back(pick(rng, 1, 20));
  drawn.x = rng.normal(shape);
  return drawn;
}

// What each tap sees, by padding and slicing: [rows, positions..., taps, channels].
Tensor patches(const Case& c, const Tensor& x) {
  Tensors taps{x};
  for (int axis = 0; axis < c.size.rank(); ++axis) {
    Tensors more;
    for (const Tensor& tap : taps) {
      const Tensor padded = pad(tap, axis + 1, c.padding[axis], c.padding[axis]);
      for (Index k = 0; k < c.size[axis]; ++k) {
        const Index stop = padded.shape(axis + 1) - (c.size[axis] - 1 - k) * c.dilation[axis];
        more.push_back(slice(padded, axis + 1, k * c.dilation[axis], stop, c.stride[axis]));
      }
    }
    taps = more;
  }
  return stack(taps, -2);
}

Tensor convolve_by_slices(const Case& c, const Tensors& at) {
  const Tensor seen = patches(c, at[0]);
  const Shape flat = seen.shape().without(seen.rank() - 1).with(seen.rank() - 2, -1);
  return matmul(reshape(seen, flat), reshape(at[1], {-1, at[2].size()})) + at[2];
}

using Function = std::function<Tensor(const Tensors&)>;

void check_same(const Function& actual, const Function& expected, const Tensors& at, Rng& rng) {
  const Tensor seed = rng.normal(expected(at).shape());
  const auto got = vjp(actual, at, seed);
  const auto wanted = vjp(expected, at, seed);
  CHECK(close(got.value, wanted.value, 1e-11));
  CHECK(close(join(got.derivative), join(wanted.derivative), 1e-10));
  Tensors single;
  for (const Tensor& input : at) single.push_back(cast(input, DType::float32));
  CHECK(close(actual(single), wanted.value, 2e-4));
}

}  // namespace

TEST_CASE("a convolution is a cross-correlation, and its transpose enlarges") {
  const Tensor x = reshape(tensor({1, 2, 3}), {1, 3, 1});
  const Tensor weight = reshape(tensor({1, 10}), {2, 1, 1});
  CHECK(close(flatten(nn::convolve(x, weight, {}, {.padding = 1})), tensor({10, 21, 32, 3})));
  CHECK(close(flatten(nn::convolve_transposed(x, weight, tensor({0.5}), {.stride = 3}, 1)),
              tensor({1, 10, 0, 2, 20, 0, 3, 30, 0}) + 0.5));
}

TEST_CASE("random convolutions and their gradients equal products with sliced patches") {
  Rng rng(1);
  on_every_target([&] {
    for (int trial = 0; trial < 25; ++trial) {
      const Case c = random_case(rng, false);
      const Index outputs = pick(rng, 1, 40);
      const int axes = c.size.rank();
      const Tensor weight =
          rng.normal(c.size.inserted(axes, outputs).inserted(axes, c.x.shape(-1)));
      check_same([&](const Tensors& at) { return nn::convolve(at[0], at[1], at[2], c.window()); },
                 [&](const Tensors& at) { return convolve_by_slices(c, at); },
                 {c.x, weight, rng.normal({outputs})}, rng);
    }
  });
}

TEST_CASE("random poolings and their gradients equal reductions of sliced patches") {
  Rng rng(2);
  on_every_target([&] {
    for (int trial = 0; trial < 25; ++trial) {
      const Case c = random_case(rng, true);
      const nn::PoolOptions options{c.stride, c.padding};
      check_same([&](const Tensors& at) { return nn::mean_pool(at[0], c.size, options); },
                 [&](const Tensors& at) { return mean(patches(c, at[0]), -2); }, {c.x}, rng);
      check_same([&](const Tensors& at) { return nn::max_pool(at[0], c.size, options); },
                 [&](const Tensors& at) { return max(patches(c, at[0] + 9), -2) - 9; }, {c.x}, rng);
    }
  });
}

TEST_CASE("convolution, pooling and upsampling pass the op checker") {
  Rng rng(3);
  const auto layers = [](const Tensors& at) {
    const nn::Window window{.stride = {2, 1}, .padding = 1, .dilation = {1, 2}};
    return Tensors{sin(nn::convolve(at[0], at[1], at[2], window)),
                   sin(nn::convolve_transposed(at[0], at[1], at[2], window, {1, 0})),
                   sin(nn::max_pool(sin(at[0]), 2, {.stride = 1, .padding = 1})),
                   sin(nn::mean_pool(at[0], 2)),
                   sin(nn::upsample(at[0], {2, 3})),
                   sin(nn::upsample(at[0], 2, nn::Interpolation::linear)),
                   nn::global_mean_pool(at[0])};
  };
  CHECK(check_op(layers,
                 {rng.normal({2, 4, 3, 2}), 0.3 * rng.normal({3, 2, 2, 3}), rng.normal({3})}));
}

TEST_CASE("a tiled network equals the eager one, with the same bits on any number of threads") {
  Rng rng(4);
  const auto gradient = [](const Tensors& weights, const Tensor& x) {
    const auto loss = [&](const Tensors& w) {
      const Tensor hidden = nn::max_pool(relu(nn::convolve(x, w[0], w[1], {.padding = 1})), 2);
      return mean(square(nn::convolve_transposed(hidden, w[2], {}, {.stride = 2})));
    };
    return join(grad(loss, weights));
  };
  const Tensors weights{rng.normal({3, 3, 2, 9}), rng.normal({9}), rng.normal({3, 3, 9, 4})};
  const Tensor x = rng.normal({37, 20, 20, 2});
  Tensors eager;
  Tensors compiled;
  for (int threads : {1, 3}) {
    with_threads(threads, [&] {
      eager.push_back(gradient(weights, x));
      compiled.push_back(compile(gradient)(weights, x));
    });
  }
  CHECK(close(compiled[0], eager[0], 1e-11));
  CHECK(same_bits(eager[1], eager[0]));
  CHECK(same_bits(compiled[1], compiled[0]));
}

TEST_CASE("max pooling keeps a NaN, never chooses padding, and gives a tie to the first") {
  const double infinity = std::numeric_limits<double>::infinity();
  const Tensor x = reshape(tensor({-infinity, NAN, 5, 2, 2}), {1, 5, 1});
  const auto pool = [](const Tensor& at) { return flatten(nn::max_pool(at, 2, {.padding = 1})); };
  const auto [value, gradient] = vjp(pool, x, ones({3}));
  CHECK(close(value, tensor({-infinity, NAN, 2})));
  CHECK(close(flatten(gradient), tensor({1, 1, 0, 1, 0})));
}

TEST_CASE("upsampling repeats or interpolates") {
  const Tensor x = reshape(tensor({0, 4}), {1, 2, 1});
  CHECK(close(flatten(nn::upsample(x, 2)), tensor({0, 0, 4, 4})));
  CHECK(close(flatten(nn::upsample(x, 2, nn::Interpolation::linear)), tensor({0, 1, 3, 4})));
  CHECK(close(flatten(nn::upsample(3 * x, 3, nn::Interpolation::linear)),
              tensor({0, 0, 4, 8, 12, 12})));
}

TEST_CASE("convolution and pooling take an empty batch, and name what is wrong with a shape") {
  Rng rng;
  const nn::Conv conv(3, 4, {3, 3}, rng);
  const auto total = [](const nn::Conv& at) {
    return sum(nn::max_pool(at(ones({0, 6, 6, 3})), 2));
  };
  CHECK(close(flatten_parameters(grad(total, conv)), 0));
  CHECK(fails_with([&] { conv(ones({2, 3, 8, 8})); }, {"[rows, height, width, 3]", "last"}));
  CHECK(fails_with([&] { conv(ones({2, 2, 8, 3})); }, {"spans 3", "axis 1"}));
  CHECK(fails_with([&] { nn::Conv(1, 1, {3}, rng, {.stride = 0}); }, {"stride", "[0]"}));
  CHECK(fails_with([&] { nn::Conv(1, 1, {3}, rng, {.padding = {1, 1}}); }, {"padding"}));
  CHECK(fails_with([&] { nn::max_pool(ones({2, 8}), 2); }, {"channels missing"}));
  CHECK(fails_with([&] { nn::max_pool(ones({2, 8, 1}), 2, {.padding = 2}); }, {"half the size"}));
}
