#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/graph/convolution.hpp>
#include <reel/nn/graph/message_passing.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

using namespace nn;

constexpr std::array aggregations{Aggregation::sum, Aggregation::mean, Aggregation::max};
constexpr std::array rules{Propagation::kipf, Propagation::self_loops, Propagation::neighbour_mean};

Graph random_graph(Index nodes, Index edges, Rng& rng) {
  const Tensor senders = rng.integers({edges}, nodes);
  return directed_graph(nodes, senders, rng.integers({edges}, nodes));
}

Tensor propagated(const Graph& graph, Propagation rule) {
  const GraphConvolution unit(Linear(ones({1, 1}), {}));
  return flatten(unit(propagation_matrix(graph, rule), matrix({{1}, {3}, {5}})));
}

TEST_CASE("an isolated node, and a graph with no edges") {
  const Graph one_edge = undirected_graph(3, indices({0}), indices({1}));
  for (const Graph& graph : {one_edge, pad_edges(one_edge, 5)}) {
    CHECK(close(propagated(graph, Propagation::kipf), tensor({2, 2, 5})));
    CHECK(close(propagated(graph, Propagation::self_loops), tensor({4, 4, 5})));
    CHECK(close(propagated(graph, Propagation::neighbour_mean), tensor({3, 1, 0})));
    const Tensor messages = gather(tensor({1, 3, 5}), graph.senders);
    for (const auto how : aggregations)
      CHECK(close(aggregate(graph, messages, how), tensor({3, 1, 0})));
  }
  const Graph empty = undirected_graph(3, indices({}), indices({}));
  CHECK(close(propagated(empty, Propagation::kipf), tensor({1, 3, 5})));
  CHECK(close(propagated(empty, Propagation::self_loops), tensor({1, 3, 5})));
  CHECK(close(propagated(empty, Propagation::neighbour_mean), zeros({3})));
  Rng rng(0);
  for (const auto how : aggregations) {
    CHECK(close(aggregate(empty, zeros({0, 2}), how), zeros({3, 2})));
    const MessagePassing layer(1, 2, 2, rng, {.aggregation = how});
    const auto total = [&](const Tensor& x) { return sum(layer(empty, {x, zeros({0, 2})}).nodes); };
    CHECK(close(compile_closure([&](const Tensor& x) { return grad(total, x); })(ones({3, 1})),
                grad(total, ones({3, 1}))));
  }
}

TEST_CASE("edges have a direction, and an undirected graph lists each once both ways") {
  CHECK(close(
      propagated(directed_graph(3, indices({0, 0}), indices({2, 2})), Propagation::self_loops),
      tensor({1, 3, 7})));
  const Graph graph = undirected_graph(3, indices({2, 0, 1, 0}), indices({0, 2, 1, 1}));
  CHECK(close(graph.senders, indices({1, 2, 0, 0})));
  CHECK(close(graph.receivers, indices({0, 0, 1, 2})));
}

TEST_CASE("wrong edges and features are refused") {
  CHECK(fails_with([] { directed_graph(2, indices({0, 1}), indices({1, 2})); },
                   {"edge 1", "2 nodes"}));
  CHECK(fails_with([] { undirected_graph(2, indices({-1}), indices({1})); }, {"edge 0"}));
  CHECK(fails_with([] { directed_graph(2, tensor({0}), tensor({1})); }, {"int64"}));
  Rng rng(0);
  const Graph graph = random_graph(4, 6, rng);
  const MessagePassing layer(2, 1, 3, rng);
  CHECK(fails_with([&] { layer(graph, {ones({5, 2}), ones({6, 1})}); }, {"4 nodes"}));
  CHECK(fails_with([&] { layer(graph, {ones({4, 2}), ones({1, 1})}); }, {"6 edges"}));
  CHECK(fails_with([&] { layer(graph, {ones({4, 2})}); }, {"edge features"}));
  CHECK(fails_with([&] { pad_edges(graph, 5); }, {"pad_edges"}));
}

TEST_CASE("in a maximum, ties share the gradient and a NaN comes through") {
  const auto largest = [](const Tensor& x) {
    return reduce_groups(x, indices({0, 0, 2, 2}), 3, Aggregation::max);
  };
  CHECK(close(largest(tensor({-2, -1, NAN, 4})), tensor({-1, 0, NAN})));
  CHECK(close(grad([&](const Tensor& x) { return sum(largest(x)); }, tensor({1, 1, 3, 2})),
              tensor({0.5, 0.5, 1, 0})));
}

TEST_CASE("graph layers pass the op checker") {
  Rng rng(1);
  const Graph graph =
      pad_edges(batch_graphs({random_graph(3, 4, rng), random_graph(2, 1, rng)}), 6);
  for (const auto how : aggregations) {
    const MessagePassing layer(2, 1, 2, rng, {.aggregation = how});
    const auto network = [&](const Tensors& in) {
      MessagePassing own = layer;
      own.from_sender.weight = in[2];
      update_parameters(own, [&](const Tensor& w, std::size_t) { return cast(w, in[0].dtype()); });
      return Tensors{read_out(graph, own(graph, {in[0], in[1]}).nodes, how)};
    };
    CHECK(check_op(network, {rng.normal({5, 2}), rng.normal({6, 1}), rng.normal({2, 2})}));
  }
  for (const auto rule : rules) {
    const std::array matrices{propagation_matrix(graph, rule),
                              propagation_matrix(graph, rule, DType::float32)};
    const auto convolve = [&](const Tensors& in) {
      return Tensors{
          GraphConvolution({in[1], in[2]})(matrices[in[0].dtype() == DType::float32], in[0])};
    };
    for (const Index outputs : {1, 3}) {
      CHECK(check_op(convolve,
                     {rng.normal({5, 2}), rng.normal({2, outputs}), rng.normal({outputs})}));
    }
  }
}

TEST_CASE("graph convolution equals its dense formula, for dense and sparse features") {
  Rng rng(2);
  const Graph graph = undirected_graph(9, rng.integers({12}, 9), rng.integers({12}, 9));
  const Tensor a =
      eye(9) + matmul(transpose(one_hot(graph.receivers, 9)), one_hot(graph.senders, 9));
  const Tensor x = relu(rng.normal({9, 3}));
  const GraphConvolution layer({rng.normal({3, 4}), rng.normal({4})});
  const Tensor expected = layer.linear(matmul(a / sqrt(outer(sum(a, 0), sum(a, 0))), x));
  CHECK(close(layer(propagation_matrix(graph), x), expected));
  CHECK(close(layer(propagation_matrix(graph), linalg::SparseMatrix::from_dense(x)), expected));
}

TEST_CASE("a graph's result does not depend on its numbering, its batch or its padding") {
  Rng rng(3);
  const Graph first = random_graph(5, 9, rng);
  const Graph second = random_graph(3, 2, rng);
  const GraphFeatures x{rng.normal({5, 2}), rng.normal({9, 1})};
  const GraphFeatures y{rng.normal({3, 2}), rng.normal({2, 1})};
  for (const auto how : aggregations) {
    const MessagePassing layer(2, 1, 4, rng, {.aggregation = how});
    const auto result = [&](const Graph& graph, const GraphFeatures& features) {
      return read_out(graph, layer(graph, features).nodes, how);
    };
    const Tensor number = rng.permutation(5);
    const Graph renumbered =
        directed_graph(5, gather(number, first.senders), gather(number, first.receivers));
    CHECK(close(result(renumbered, {gather(x.nodes, argsort(number)), x.edges}), result(first, x)));
    CHECK(close(result(batch_graphs({pad_edges(first, 12), second}),
                       {concat({x.nodes, y.nodes}), concat({x.edges, ones({3, 1}), y.edges})}),
                concat({result(first, x), result(second, y)})));
  }
}

Tensor message_gradient(const MessagePassing& layer, const Graph& graph, const Tensor& x) {
  const auto loss = [&](const MessagePassing& at) { return mean(square(at(graph, {x}).nodes)); };
  return flatten_parameters(grad(loss, layer));
}

TEST_CASE("padded graphs of changing size share a recording, and match eager results") {
  Rng rng(4);
  const MessagePassing layer(16, 0, 16, rng, {.aggregation = Aggregation::mean});
  const Tensor x = rng.normal({200, 16});
  const auto compiled = compile(message_gradient);
  for (const Index edges : {2600, 2900, 3072}) {
    const Graph graph = random_graph(200, edges, rng);
    CHECK(close(compiled(layer, pad_edges(graph, padded_size(edges)), x),
                message_gradient(layer, graph, x)));
  }
  CHECK(compiled.recordings() == 1);
  for (Index edges = 4; edges < 300; ++edges) {
    CHECK((padded_size(edges) >= edges && 4 * padded_size(edges) < 5 * edges));
  }
}

}  // namespace
}  // namespace reel::testing
