// Chapter 1 of the tour: docs/tour/01-tensors.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/ops.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

void first_tensor() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  show("a", a);
  show("shape", a.shape());
  show("strides", a.view().strides);
  show("a[1, 2]", a.at({1, 2}));
}

void show_layout(const std::string& name, const Tensor& x, const Tensor& a) {
  const auto start = x.view().as<double>() - a.view().as<double>();
  fmt::print("{:<10} shape {:<10} strides {:<10} start {}\n", name, to_string(x.shape()),
             to_string(x.view().strides), start);
}

void views() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  show_layout("a", a, a);
  show_layout("transpose", transpose(a), a);
  show_layout("column 1", select(a, 1, 1), a);
  show_layout("repeated", broadcast_to(a, {9, 2, 3}), a);
}

void broadcasting() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  show("plus a row", a + tensor({10, 20, 30}));
  show("plus a column", a + matrix({{100}, {200}}));
  show_error([&] { return a + tensor({100, 200}); });
}

void handles() {
  Tensor a = tensor({1, 2});
  const Tensor before = a;
  a += 10;  // means a = a + 10
  show("a", a);
  show("before", before);
}

void every_other_column() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  show_layout("answer", transpose(slice(a, 1, 0, 3, 2)), a);
}

void which_copies() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  show("flatten(a) shares", flatten(a).view().data == a.view().data);
  show("flatten(transpose(a)) shares", flatten(transpose(a)).view().data == a.view().data);
}

void distances() {
  const Tensor points = matrix({{0, 0}, {3, 4}, {6, 8}});
  const Tensor differences = unsqueeze(points, 1) - points;  // [3, 1, 2] - [3, 2] is [3, 3, 2]
  show("distances", sqrt(sum(square(differences), 2)));
}

}  // namespace

int main() {
  section("A first tensor", first_tensor);
  section("Views", views);
  section("Broadcasting", broadcasting);
  section("Handles", handles);
  section("Exercise 1", every_other_column);
  section("Exercise 2", which_copies);
  section("Exercise 3", distances);
}
