#include <cmath>
#include <numbers>
#include <reel/linalg/linalg.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

const char* const every_kind =
    "rbf*periodic + matern12 + matern32*(linear + constant) + matern52 + rq";

}  // namespace

TEST_CASE("kernels have their textbook values") {
  const auto value = [](const char* text) {
    return parse_kernel(text)(matrix({{1, 1}}), matrix({{2, 2}}));
  };
  CHECK(close(value("matern52"), 0.3172834, 1e-7));
  CHECK(close(value("matern32"), (1 + std::sqrt(6)) * std::exp(-std::sqrt(6))));
  CHECK(close(value("matern12(variance=3)"), 3 * std::exp(-std::sqrt(2))));
  CHECK(close(value("RBF(length = 2) * linear + constant"), 4 * std::exp(-0.25) + 1));
  CHECK(close(value("periodic(period=4, length=2)"), std::exp(-0.5)));
  CHECK(close(value("rq(mixture=2)"), 1 / 2.25));
  const Tensor a = Rng(1).normal({5, 2});
  const Kernel all = parse_kernel(every_kind);
  CHECK(close(all.paired(a, a + 1), linalg::diagonal(all(a, a + 1))));
}

TEST_CASE("Matern slopes are right where two points meet") {
  const Sites slope = slope_sites(matrix({{0}}));
  CHECK(close(slope.covariance(Kernel::matern32(), slope), 3));
  CHECK(close(slope.covariance(Kernel::matern52(), slope), 5.0 / 3));
  CHECK(close(Sites{matrix({{1}})}.covariance(Kernel::matern52(), slope), 0.57644, 1e-5));
  CHECK(fails_with([&] { slope.covariance(Kernel::matern12(), slope); }, {"no slope"}));
}

TEST_CASE("kernel text reads back, and faults are placed") {
  CHECK(to_string(parse_kernel(" rbf * ( linear+rq ) + rbf")) ==
        "rbf*(linear + rational_quadratic) + rbf");
  CHECK(hyperparameters(parse_kernel("rbf + rbf")).back().name == "rbf2.length");
  CHECK(fails_with([] { parse_kernel("rbf + matern"); }, {"character 7", "matern52"}));
  CHECK(fails_with([] { parse_kernel("rbf(length=-1)"); }, {"positive"}));
  CHECK(fails_with([] { parse_kernel("rbf(period=1)"); }, {"no period"}));
  CHECK(fails_with([] { parse_kernel("rbf rq"); }, {"character 5"}));
  CHECK(fails_with([] { parse_kernel(std::string(100000, '(')); }, {"32 parts"}));
}

TEST_CASE("the likelihood of every kernel passes the op check") {
  const Kernel like = parse_kernel(every_kind);
  const Tensor x = Rng(1).normal({4, 2});
  const auto evidence = [&](const Tensors& at) {
    return Tensors{log_marginal_likelihood(unflatten_parameters(at[0], like), at[1], x, at[2])};
  };
  CHECK(check_op(evidence, {flatten_parameters(like), scalar(0.3), Rng(2).normal({4})},
                 {.order = 2}));
}

TEST_CASE("the tiled likelihood and the sparse bound at the inputs equal the direct formula") {
  const Index n = 251;
  const Tensor x = Rng(1).normal({n, 2});
  const Kernel like = parse_kernel("rbf*periodic + matern32");
  const Tensors start{flatten_parameters(like), scalar(0.3), Rng(2).normal({n})};
  const auto kernel = [&](const Tensors& at) { return unflatten_parameters(at[0], like); };
  const auto direct = [&](const Tensors& at) {
    return gaussian_log_density(at[2], kernel(at)(x, x) + at[1] * eye(n));
  };
  const auto tiled = [&](const Tensors& at) {
    return log_marginal_likelihood(kernel(at), at[1], x, at[2]);
  };
  const auto sparse = [&](const Tensors& at) {
    return sparse_lower_bound(kernel(at), at[1], x, x, start[2]);
  };
  const Tensor expected = join(grad(direct, start));
  CHECK(close(tiled(start), direct(start)));
  CHECK(close(join(grad(tiled, start)), expected, 1e-10));
  CHECK(close(compile_closure([&](const Tensors& at) { return join(grad(tiled, at)); })(start),
              expected, 1e-10));
  CHECK(close(join(hvp(tiled, start, start)), join(hvp(direct, start, start)), 1e-9));
  CHECK(close(sparse(start), direct(start), 1e-9));
  CHECK(close(grad(sparse, start)[0], grad(direct, start)[0], 1e-7));

  const auto by_points = [&](const Tensor& at) {
    return log_marginal_likelihood(like, start[1], at, start[2]);
  };
  const auto by_inducing = [&](const Tensor& at) {
    return sparse_lower_bound(like, start[1], at, x, start[2]);
  };
  CHECK(check_gradient(by_points, x, {.order = 1}));
  CHECK(check_gradient(by_inducing, Rng(3).normal({6, 2}), {.order = 2}));
  CHECK(by_inducing(slice(x, 0, 0, 20)).item() < direct(start).item());

  Tensor serial;
  with_threads(1, [&] { serial = join(grad(tiled, start)); });
  with_threads(3, [&] { CHECK(same_bits(join(grad(tiled, start)), serial)); });
}
