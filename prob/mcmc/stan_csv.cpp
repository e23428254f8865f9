#include <fmt/format.h>

#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/stan_csv.hpp>

namespace reel::prob {
namespace {

// Stan writes z[1,2] as z.1.2, so any other dot would be taken for an index. The format has no
// quoting, and a spreadsheet would run a name that starts like a formula.
std::string column_name(const std::string& quantity) {
  std::string name = quantity;
  const auto is_unsafe = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; };
  std::ranges::replace_if(name, is_unsafe, '_');
  return name;
}

std::vector<std::string> column_names(const Draws& draws) {
  Draws renamed = draws;
  std::vector<std::string> taken;
  for (Quantity& quantity : renamed.quantities) {
    quantity.name = column_name(quantity.name);
    while (quantity.name.ends_with("__") || std::ranges::count(taken, quantity.name) > 0) {
      quantity.name += 'x';
    }
    taken.push_back(quantity.name);
  }
  std::vector<std::string> names = renamed.names();
  for (std::string& name : names) {
    std::erase(name, ']');
    std::ranges::replace_if(name, [](char c) { return c == '[' || c == ','; }, '.');
  }
  return names;
}

std::string adaptation_comment(const ChainState& state) {
  std::string text = fmt::format("# Adaptation terminated\n# Step size = {}\n", state.step_size);
  if (state.shape.size() == 0) {
    return text + fmt::format("# Diagonal elements of inverse mass matrix:\n# {}\n",
                              fmt::join(square(state.scales).to_vector(), ", "));
  }
  const Index size = state.scales.size();
  const Tensor factor = unsqueeze(state.scales, 1) * reshape(state.shape, {size, size});
  const Tensor covariance = matmul(factor, transpose(factor));
  text += "# Elements of inverse mass matrix:\n";
  for (Index row = 0; row < size; ++row) {
    text += fmt::format("# {}\n", fmt::join(select(covariance, 0, row).to_vector(), ", "));
  }
  return text;
}

std::string with_rows(std::string text, const Tensor& statistics, const Tensor& table) {
  const Tensor rows = concat({statistics, table}, 1);
  const std::vector<double> values = rows.to_vector();
  const Index width = rows.shape(1);
  fmt::memory_buffer buffer;
  for (auto row = values.begin(); row != values.end(); row += width) {
    fmt::format_to(fmt::appender(buffer), "{}\n", fmt::join(row, row + width, ","));
  }
  text.append(buffer.data(), buffer.size());
  return text;
}

}  // namespace

std::string stan_csv(const Draws& draws, Index chain) {
  if (chain < 0 || chain >= draws.chains()) {
    fail("stan_csv", "needs a chain from 0 to {}, got {}.", draws.chains() - 1, chain);
  }
  std::string text = fmt::format(
      "# model = reel\n# method = sample\n#   sample\n#     num_samples = {}\n"
      "#     num_warmup = {}\n#     save_warmup = 0\n#     thin = 1\n#     delta = {}\n"
      "#     engine = {}\n#     max_depth = {}\n# id = {}\n"
      "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,{}\n",
      draws.length(), draws.warmup, draws.target_acceptance, to_string(draws.algorithm),
      draws.max_depth, chain + 1, fmt::join(column_names(draws), ","));
  if (draws.states.empty()) return text;
  text += adaptation_comment(draws.states[chain]);

  const Tensor step_size = full(draws.steps.shape(), draws.states[chain].step_size);
  const Tensor statistics = stack({draws.log_density, draws.acceptance, step_size, draws.depth,
                                   draws.steps, draws.divergent, draws.energy},
                                  2);
  return with_rows(std::move(text), select(statistics, 0, chain), select(draws.table(), 0, chain));
}

std::string stan_csv(const Draws& draws, std::string_view method, const Tensor& log_p,
                     const Tensor& log_g) {
  return with_rows(fmt::format("# model = reel\n# method = {}\nlp__,log_p__,log_g__,{}\n", method,
                               fmt::join(column_names(draws), ",")),
                   stack({log_p, log_p, log_g}, 1), select(draws.table(), 0, 0));
}

}  // namespace reel::prob
