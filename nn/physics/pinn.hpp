// Physics-informed networks (Raissi, Perdikaris and Karniadakis, 2019): a network is the solution,
// and the loss is the mean square of the residuals at points in the domain. In pinn/, read
// problem.hpp, network.cpp, terms.cpp, loss.cpp and then solve.cpp.
#pragma once

#include <reel/nn/physics/pinn/network.hpp>

namespace reel::nn {

struct PinnProgress {
  Index step = 0;
  Index steps = 0;  // at most
  double loss = 0;
};

struct PinnOptions {
  std::vector<Index> hidden;   // by default five layers, wider for more inputs and outputs
  Index fourier_features = 0;  // for a solution with many waves
  double fourier_waves = 4;    // how many of those fit across the domain, typically
  Index points = 0;            // for the equations; 0 chooses by the numbers of weights and inputs
  Index steps = 0;             // at most; 0 for 400, or down to 150 where a step is costly
  double tolerance = 1e-6;     // training stops once the relative residuals are this small
  double trusted = 1e-3;       // a larger relative residual is a doubt
  std::uint64_t seed = 0;
  std::function<bool(const PinnProgress&)> monitor;  // return false to stop
};

enum class TermKind : std::uint8_t { equation, condition, data };

// The root mean square of one equation's or condition's residual at fresh points, or of the misfit
// to data.
struct TermResidual {
  std::string name;
  TermKind kind = TermKind::equation;
  double rms = 0;       // in its own units
  double relative = 0;  // to what changing the fields by their own size would cause
};

struct UnknownEstimate {
  double value = 0;
  double sd = 0;  // from the scatter of the data; infinite if the data does not determine it
};

struct PinnSolution {
  PinnProblem problem;
  PinnNetwork network;
  std::vector<UnknownEstimate> unknowns;
  std::vector<TermResidual> residuals;  // of the equations, the conditions and the data, in order
  double amplification = 0;  // at worst, the relative error for each unit of relative residual
  std::vector<std::string> doubts;  // why it should not be trusted
  std::vector<double> losses;       // one per step
  Tensor points;                    // the last that the equations trained on
  std::string eager_reason;         // why the residuals could not be compiled, if so

  bool trusted() const { return doubts.empty(); }

  // At points of shape [points, coordinates].
  Tensor operator()(const Tensor& at) const;
  Tensor residual(const Tensor& at) const;
  Tensor evaluate(const FieldFunction& function, const Tensor& at) const;  // such as a flux
};

PinnSolution solve_pinn(const PinnProblem& problem, const PinnOptions& options = {});

}  // namespace reel::nn
