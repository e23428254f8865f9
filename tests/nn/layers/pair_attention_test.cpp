#include <reel/nn/layers/pair_attention.hpp>
#include <reel/nn/physics/structure.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {

TEST_CASE("a low score from a pair keeps one position from seeing another") {
  Rng rng(1);
  nn::PairBlock block(4, 1, 2, rng);
  block.scores.weight = ones({1, 2});
  const Tensor pairs = reshape(-1000 * matrix({{0, 0, 1}, {0, 0, 0}, {0, 0, 0}}), {1, 3, 3, 1});
  const Tensor first_two = rng.normal({1, 2, 4});
  const auto with_new_third = [&] {
    return block({concat({first_two, rng.normal({1, 1, 4})}, 1), pairs}).singles;
  };
  const Tensor change = with_new_third() - with_new_third();
  CHECK(close(select(change, 1, 0), 0));
  CHECK_FALSE(close(select(change, 1, 1), 0, 1e-3));
}

TEST_CASE("a pair block commutes with reordering, and has the right derivatives") {
  Rng rng(2);
  const nn::PairBlock block(4, 3, 2, rng);
  const nn::PairFeatures x{rng.normal({2, 4, 4}), rng.normal({2, 4, 4, 3})};
  const auto reordered = [order = indices({2, 0, 3, 1})](const nn::PairFeatures& it) {
    return nn::PairFeatures{gather(it.singles, order, 1),
                            gather(gather(it.pairs, order, 1), order, 2)};
  };
  CHECK(close(block(reordered(x)).singles, reordered(block(x)).singles));
  CHECK(close(block(reordered(x)).pairs, reordered(block(x)).pairs));
  CHECK_FALSE(close(block({x.singles, 2 * x.pairs}).singles, block(x).singles, 1e-3));
  const auto both = [&](const Tensors& in) {
    const nn::PairFeatures y = block({in[0], in[1]});
    return Tensors{y.singles, y.pairs};
  };
  CHECK(check_op(both, {x.singles, x.pairs}, {.order = 2, .float32 = false}));
  CHECK(fails_with([&] { block({x.singles, slice(x.pairs, 1, 0, 3)}); }, {"length, length"}));
}

TEST_CASE("points come back from their distances, and refinement lowers the misfit") {
  Rng rng(3);
  const Tensor points = rng.normal({9, 3}) + 5, distances = nn::distance_matrix(points);
  for (const Index refinements : {0, 20})
    CHECK(close(nn::superpose(nn::points_from_distances(distances, 3, refinements), points), points,
                1e-10));
  CHECK(close(nn::superpose(-points, points), points));

  const auto misfit = [&](Index refinements) {
    return norm(nn::distance_matrix(nn::points_from_distances(distances, 2, refinements)) -
                distances)
        .item();
  };
  CHECK(misfit(1) < misfit(0));
  CHECK(misfit(20) < misfit(1));
}

}  // namespace reel::testing
