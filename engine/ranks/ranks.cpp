#include <cstdio>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <utility>

namespace reel {

Link*& Link::current() {
  thread_local Link* link = nullptr;
  return link;
}

void Link::meet(std::string_view place, std::size_t fingerprint) {
  constexpr std::size_t digits = 16;
  const std::size_t mark = fingerprint ^ std::hash<std::string_view>{}(place);
  const std::string own = fmt::format("{:016x}{}", mark, place.substr(0, 1000));
  const std::string other = pass_on(own);
  if (other == own) return;
  const std::string difference = other.substr(digits) == own.substr(digits)
                                     ? "has other data, settings or seeds there"
                                     : "is at \"" + other.substr(digits) + '"';
  fmt::print(stderr,
             "Ranks: rank {} is at \"{}\", but rank {} {}. Every rank must make the same calls, "
             "except while it is Alone.\n",
             rank, own.substr(digits), (rank + count - 1) % count, difference);
  end_all_ranks();
}

Alone::Alone() : hidden_(std::exchange(Link::current(), nullptr)) {}
Alone::~Alone() { Link::current() = hidden_; }

int this_rank() { return Link::current() ? Link::current()->rank : 0; }
int rank_count() { return Link::current() ? Link::current()->count : 1; }

bool is_true_on_all_ranks(bool condition) {
  Link* link = Link::current();
  if (!link) return condition;
  double objections = condition ? 0 : 1;
  link->meet("a vote on going on");
  link->sum(dense_view({DType::float64, {1}}, &objections));
  return objections == 0;
}

void require_same_on_ranks(std::string_view place, const Tensors& tensors) {
  Link* link = Link::current();
  if (!link) return;
  std::size_t fingerprint = 0;
  for (const Tensor& tensor : tensors) {
    const View& view = tensor.view();
    const Tensor packed = view.is_dense() ? tensor : copy_of(view, view.dtype);
    const std::string_view bytes(static_cast<const char*>(packed.view().data), view.bytes());
    fingerprint = 31 * fingerprint + std::hash<std::string_view>{}(bytes);
  }
  link->meet(place, fingerprint);
}

}  // namespace reel
