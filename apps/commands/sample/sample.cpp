// reel sample: from a model file and data to a posterior. The language is in apps/model_file/.
#include <algorithm>
#include <reel/apps/commands/sample/results.hpp>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/model_file/undetermined.hpp>
#include <reel/apps/posterior/show.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/labels.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/whole_file.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/mcmc/stan_csv.hpp>
#include <reel/prob/variational/laplace.hpp>
#include <reel/prob/variational/variational.hpp>

namespace reel::app {
namespace {

constexpr Index most_shown_elements = 2000;  // of an = line, whose every draw is kept and written

bool go_on(Index done, Index total) { return Session::progress(done, total); }

struct Sample : Command {
  std::string model_path, data_path, method = "nuts", metric = "auto";
  bool is_prior = false, drop_missing = false, keep_labels = false;
  Index chains = 4, warmup = 1000, draws = 1000, max_depth = 10;
  std::optional<double> target_acceptance;
  Assignments start;
  Strings shown;

  Options options() override {
    return {
        Option("MODEL", model_path, "The model file").input().required(),
        Option("--data", data_path, "A table, or JSON as Stan takes it").input().called("DATA"),
        Option("--method", method, "vi and laplace are approximate, and check themselves")
            .one_of({"nuts", "metropolis", "vi", "laplace"}),
        Option("--prior", is_prior, "Sample the prior: observe nothing"),
        Option("--chains", chains, "How many chains").within(1, 1000),
        Option("--warmup", warmup, "Tuning iterations for each chain").within(0, 1e9),
        Option("--draws", draws, "For each chain; vi and laplace take chains x draws")
            .within(1, 1e9),
        Option("--target-acceptance", target_acceptance,
               "Raise it against divergences. Default for nuts: 0.9")
            .within(0.01, 0.9999),
        Option("--max-depth", max_depth, "nuts takes under 2^N steps for a draw").within(1, 30),
        Option("--metric", metric, "dense also learns the parameters' correlations")
            .one_of({"auto", "diagonal", "dense"}),
        Option("--start", start, "Where to start. Default: where the priors are high"),
        Option("--show", shown, "Report only these = lines, however long"),
        Option("--drop-missing", drop_missing, "Leave out rows that miss a value in use"),
        Option("--keep-labels", keep_labels, keep_labels_help),
    };
  }

  void run(Session& session) override {
    const InputFile file(model_path);
    const std::string text = whole_file(file, "a model file");
    const std::vector<Statement> statements = parse_statements(text, file.name());
    if (statements.empty()) fail(file.name(), "has no lines such as mu ~ normal(0, 5).");
    session.report.section("The model");
    session.report.preformatted(text);

    Model model = build(session, statements);
    describe_model(session, model);
    choose_reported(session, model);
    session.set("method", method);
    Rng rng(session.seed);
    const bool has_chains = method == "nuts" || method == "metropolis";
    prob::Posterior posterior;
    try {
      posterior = has_chains ? run_chains(session, model, rng) : approximate(session, model, rng);
    } catch (const NumericalError&) {
      const Tensor near_start = model.start + 0.1 * rng.normal({256, model.start.size()});
      posterior.advice = find_undetermined(model, near_start);
      heed_advice(session, posterior);
      throw;
    }
    const Tensor points =
        reshape(posterior.free, {posterior.chains() * posterior.length(), model.start.size()});
    const std::vector<prob::Advice> undetermined = find_undetermined(model, points);
    posterior.advice.insert(posterior.advice.begin(), undetermined.begin(), undetermined.end());
    show_results(session, posterior);
    draw_results(session, model, posterior, has_chains);
  }

  Model build(Session& session, const std::vector<Statement>& statements) const {
    const std::unique_ptr<ModelData> data = read_data(session, statements);
    try {
      return build_model(statements, *data, {is_prior, start, keep_labels});
    } catch (const MissingValue& missing) {
      throw Error(missing.what() + std::string(" --drop-missing leaves them out."));
    }
  }

  std::unique_ptr<ModelData> read_data(Session& session,
                                       const std::vector<Statement>& statements) const {
    if (data_path.empty()) return no_data();
    const InputFile file(data_path);
    if (is_json(file)) {
      std::unique_ptr<ModelData> data = json_data(file);
      session.note_input(file.name(), in_words(data->names()));
      session.set({"read", file.name(), "columns"}, data->names());
      return data;
    }
    Table table = read_table(file);
    if (drop_missing) table = table.complete_rows(data_in_use(statements, *table_data(table)));
    session.note_table(table);
    session.set("rows", table.rows());
    return table_data(table);
  }

  void choose_reported(Session& session, Model& model) const {
    Strings known;
    for (ModelLine& line : model.lines) {
      if (!line.is(ModelLine::Role::observation)) known.push_back(line.name);
      if (!line.is(ModelLine::Role::definition)) continue;
      const Index size = line.shape.elements();
      line.is_reported =
          shown.empty() ? size <= most_shown_elements : std::ranges::count(shown, line.name) > 0;
      if (line.is_reported || !shown.empty()) continue;
      session.warn(fmt::format("{0} has {1} elements, so it is reported only with --show {0}.",
                               line.name, size));
    }
    for (const std::string& name : shown) {
      if (std::ranges::count(known, name) == 0)
        fail("--show", "the model does not define '{}'.{}", name, did_you_mean(name, known));
    }
  }

  prob::Posterior run_chains(Session& session, const Model& model, Rng& rng) const {
    using enum prob::MetricKind;
    const bool is_nuts = method == "nuts";
    const prob::MetricKind asked = metric == "dense" ? dense : diagonal;
    prob::Posterior posterior = prob::sample(
        is_nuts ? prob::Algorithm::nuts : prob::Algorithm::metropolis, model.target(), rng,
        {.chains = chains,
         .warmup = warmup,
         .draws = draws,
         .metric = metric == "auto" ? automatic : asked,
         .target_acceptance = target_acceptance.value_or(is_nuts ? 0.9 : 0),
         .max_depth = static_cast<int>(max_depth),
         .monitor = go_on});
    write_stan_csv(session, posterior, "draws");
    session.figure("chains", posterior.chains());
    session.figure("draws", posterior.length(), "for each chain");
    session.figure("divergences", posterior.divergences);
    if (is_nuts) session.figure("depth_limit_hits", posterior.depth_limit_hits);
    return posterior;
  }

  prob::Posterior approximate(Session& session, const Model& model, Rng& rng) const {
    const Index count = chains * draws;
    const prob::Target target = model.target();
    prob::Approximation fit;
    if (method == "vi") {
      fit = prob::variational(target, rng, {.draws = count, .monitor = go_on});
    } else {
      fit = prob::laplace(target, rng, {.draws = count});
    }
    prob::Posterior chain = as_one_chain(fit);
    write_file(
        session.output_path("draws_1.csv"),
        prob::stan_csv(chain, method == "vi" ? "variational" : method, fit.log_p, fit.log_q));
    set_aside_earlier_chains(session, "draws", 1);
    session.figure("draws", count, "independent");
    session.figure("pareto_k", fit.pareto_k, "usable below 0.7");
    session.figure("elbo", fit.elbo);
    session.set("divergences", 0);
    return chain;
  }
};

std::string details() {
  std::string text = R"(A model file has lines like these, in any order:

  mu ~ normal(0, 5)          # a name that is not in the data is a parameter
  tau ~ half_cauchy(5)
  z[school] ~ normal(0, 1)   # one for each label of the column school; z[8] is 8 of them
  theta = mu + tau*z         # = lines are reported, as theta[1], theta[2], ...
  y ~ normal(theta[school], sigma)   # y is in the data, so it is observed; log(y) may be too

Formulas have + - * / ^, exp, log, sqrt, sigmoid, where and the like; over lists, sum, mean, sd,
min, max, cumsum, dot(X, b) and list(a, b, ...). The distributions are:
)";
  std::size_t width = 100;
  for (const Family& family : families()) {
    const std::string signature = "  " + family.signature();
    if (width += signature.size(); width > 96) {
      text += '\n';
      width = signature.size();
    }
    text += signature;
  }
  return text + "\n\nThe draws go to draws_1.csv, draws_2.csv, ..., in Stan's CSV format.";
}

const bool registered = add_command<Sample>({
    .name = "sample",
    .summary = "The posterior of a Bayesian model, from a model file and data",
    .example = "reel sample apps/examples/kilns.model --data apps/examples/kilns.csv",
    .details = details(),
});

}  // namespace
}  // namespace reel::app
