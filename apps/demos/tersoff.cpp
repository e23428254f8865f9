// How silicon's bulk modulus depends on the twelve parameters of Tersoff's potential. The modulus
// is a second derivative at a minimum, so its Hessian is a fourth derivative through a search.
#include <chrono>
#include <cmath>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/tersoff/silicon.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/local.hpp>
#include <reel/prob/sensitivity/propagation.hpp>

namespace reel::app {
namespace {

using namespace prob;

std::string reference(double value, std::string_view unit) {
  return fmt::format("reference: {} {}", value, unit);
}

Tensor disagreement(const Tensor& found, const Tensor& exact) {
  return max(abs(found - exact)) / max(abs(exact));
}

void show_properties(Demo& demo, const Tensor& parameters) {
  demo.metric("lattice_constant", lattice_constant(parameters), reference(5.432005, "Å"));
  demo.metric("cohesive_energy", cohesive_energy(parameters), reference(4.629595, "eV"));
  demo.metric("bulk_modulus", bulk_modulus(parameters), reference(97.7629, "GPa"));
  demo.metric("unrelaxed_vacancy_energy", unrelaxed_vacancy_energy(parameters),
              reference(4.10334, "eV"));
  const auto start = std::chrono::steady_clock::now();
  demo.metric("vacancy_energy", vacancy_energy(parameters), reference(3.70665, "eV"));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  demo.figure("vacancy_seconds", taken.count(), "to relax the lattice, and then 215 atoms");
}

LocalSensitivity show_derivatives(Demo& demo, const Simulator& modulus, const Tensor& parameters) {
  LocalSensitivity automatic = local_sensitivity(modulus, parameters, {.hessian = true});
  const LocalSensitivity stepped =
      local_sensitivity(modulus, parameters, {.hessian = true, .by_differences = true});
  const LocalSensitivity vacancy = local_sensitivity(vacancy_energy, parameters);
  demo.metric("gradient_disagreement", disagreement(stepped.scaled(), automatic.scaled()),
              "of differences with autodiff, as a share of the largest");
  demo.metric("hessian_disagreement",
              disagreement(stepped.scaled_hessian(), automatic.scaled_hessian()), "likewise");
  demo.metric("difference_evaluations", static_cast<double>(stepped.evaluations),
              fmt::format("autodiff: {}, and its sweeps", automatic.evaluations));

  const Strings names = tersoff_names();
  Rows rows;
  for (Index i = 0; i < parameters.size(); ++i) {
    rows.push_back({i + 1, names[i], parameters.at({i}), automatic.scaled().at({i}),
                    stepped.scaled().at({i}), vacancy.scaled().at({i})});
  }
  demo.report.section("Derivatives");
  demo.table("Scaled sensitivities, x df/dx",
             {"number", "parameter", "value", "modulus (GPa)", "by differences", "vacancy (eV)"},
             rows);
  demo.report.plot("Relative sensitivities", "", "% for 1% of the parameter")
      .bars(names, automatic.relative(), "bulk modulus")
      .bars(names, vacancy.relative(), "vacancy energy")
      .caption("No pair of atoms lies between r1 and r2, so those two have no effect.");
  demo.report.plot("Scaled Hessian of the modulus", "parameter number", "parameter number")
      .heat_map(automatic.scaled_hessian(), "GPa");
  return automatic;
}

void show_uncertainty(Demo& demo, const Simulator& modulus, const LocalSensitivity& local) {
  Rng rng(demo.seed);
  const Index runs = demo.choose(100, 2000, 50000);
  demo.report.section("Uncertainty");
  const auto compare = [&](const std::string& name, const std::string& title,
                           const Tensor& covariance) {
    const double sd = std::sqrt(local.variance(covariance));
    const Propagation sampled = propagate(modulus, local.point, covariance, runs, rng);
    demo.metric(name + "_first_order_sd", sd, "GPa; " + title);
    demo.metric(name + "_monte_carlo_sd", sampled.sd,
                fmt::format("± {:.2g}, from {} runs, of which {} failed", sampled.sd_error, runs,
                            sampled.failed_runs));
    const Tensor z = linspace(-4, 4, 200), is_far = abs(sampled.outputs - local.value) > 6 * sd;
    Plot& plot = demo.report.plot(title, "bulk modulus (GPa)", "density");
    plot.histogram(where(is_far, NAN, sampled.outputs), "Monte Carlo")
        .line(local.value + sd * z, exp(-square(z) / 2) / (sd * std::sqrt(2 * M_PI)),
              "first order");
    if (any(is_far).item() == 0) return;
    plot.caption(fmt::format(
        "{} runs lie beyond the plot, up to {:.0f} GPa. Once bonds stretch past r1 the cutoff "
        "stiffens them, which no derivative at the centre can foresee.",
        sum(is_far).item(), max(sampled.outputs).item()));
  };
  const Tensor sds = 0.005 * abs(local.point);
  const Tensor decays = sum(one_hot(indices({3, 4}), 12), 0);  // lambda and mu
  const Tensor correlation = maximum(eye(12), 0.9 * outer(decays, decays));
  compare("small", "Each parameter known to 0.5%", independent(sds));
  compare("correlated", "The same, with lambda and mu correlated by 0.9",
          correlation * outer(sds, sds));
  compare("large", "Each parameter known to 2%", independent(4 * sds));
  demo.report.plot("Shares of the variance", "", "to first order, with independent parameters")
      .bars(tersoff_names(), local.shares(independent(sds)));
}

void run(Demo& demo) {
  const Tensor parameters = silicon_parameters();
  const Simulator modulus(bulk_modulus, {.thread_safe = true});
  show_properties(demo, parameters);
  show_uncertainty(demo, modulus, show_derivatives(demo, modulus, parameters));
}

const bool registered = add_demo({
    .name = "tersoff",
    .topic = Topic::sensitivity,
    .question = "Derivatives of a quantity of interest",
    .run = run,
});

}  // namespace
}  // namespace reel::app
