#include <deque>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/inverse_hessian.hpp>

namespace reel::nn {
namespace {

class LimitedMemoryBfgs final : public InverseHessian {
 public:
  explicit LimitedMemoryBfgs(Index history) : history_(history) {}
  bool is_identity() const override { return pairs_.empty(); }
  void reset() override { pairs_.clear(); }

  // The two-loop recursion: undo each update, apply a scaled identity, and redo them.
  Tensor times(const Tensor& vector) const override {
    if (pairs_.empty()) return vector;
    Tensor result = vector;
    std::vector<double> weights;
    for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
      weights.push_back(dot(pair->s, result).item() / pair->curvature);
      result -= weights.back() * pair->y;
    }
    result *= pairs_.back().curvature / dot(pairs_.back().y, pairs_.back().y).item();
    for (const auto& [s, y, curvature] : pairs_) {
      result += (weights.back() - dot(y, result).item() / curvature) * s;
      weights.pop_back();
    }
    return result;
  }

  void update(const Tensor& s, const Tensor& y, double /*expected*/) override {
    if (std::ssize(pairs_) == history_) pairs_.pop_front();
    pairs_.push_back({s, y, dot(s, y).item()});
  }

 private:
  struct Pair {
    Tensor s, y;
    double curvature;
  };
  Index history_;
  std::deque<Pair> pairs_;
};

}  // namespace

std::unique_ptr<InverseHessian> limited_memory_bfgs(Index history) {
  if (history < 1) fail("L-BFGS", "needs a history of at least 1, got {}.", history);
  return std::make_unique<LimitedMemoryBfgs>(history);
}

}  // namespace reel::nn
