#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <reel/apps/runs/runs.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <unordered_map>

namespace reel::app {
namespace {

using RowsById = std::unordered_map<std::string, Index>;

Strings ids_of(const Table& table) {
  if (!table.has("id"))
    fail(table.source(), "needs a column 'id', so that each result can be matched to its run.");
  Strings ids = table.text("id");
  if (const auto empty = std::ranges::find(ids, ""); empty != ids.end())
    fail(table.where(empty - ids.begin(), "id"), "the id is missing.");
  return ids;
}

RowsById rows_by_id(const Table& design) {
  RowsById rows;
  for (const std::string& id : ids_of(design)) {
    const Index row = std::ssize(rows);
    if (!rows.emplace(id, row).second)
      fail(design.where(row, "id"), "run {} is here twice. Keep one of its rows.", id);
  }
  return rows;
}

// For each row of the results, its row in the design.
std::vector<Index> match(const Table& results, const Table& design) {
  const RowsById rows = rows_by_id(design);
  std::vector<Index> matched;
  for (const std::string& id : ids_of(results)) {
    const auto found = rows.find(id);
    if (found == rows.end())
      fail(results.where(std::ssize(matched), "id"), "{} has no run {}.", design.source(), id);
    matched.push_back(found->second);
  }
  return matched;
}

// Every design has the ids 1, 2, ..., so results that repeat the inputs are checked against them.
// The tolerance lets a simulator print few digits.
void check_same_runs(const Table& results, const Table& design, const Tensor& matched,
                     const std::string& input) {
  const Tensor all = design.numbers(input), wanted = gather(all, matched);
  const Tensor used = results.numbers_or_nan(input);
  const auto row =
      first_where(abs(used - wanted) > 0.02 * (max(all) - min(all)) + 1e-3 * abs(wanted));
  if (!row) return;
  fail(results.where(*row, input), "is {}, but {} has {} for that id. Is it another design?",
       used.at({*row}), design.source(), wanted.at({*row}));
}

// The columns asked for, or else all that are neither the id nor an input.
Strings other_columns(const Table& table, const InputsFile& inputs, const Strings& asked) {
  Strings taken, others;
  if (table.has("id")) taken.push_back(table.exact_name("id"));
  for (const std::string& name : inputs.names) {
    if (!table.has(name)) continue;
    const std::string& spelt = table.exact_name(name);  // T may be an output beside the input t
    if (spelt == name || std::ranges::count(asked, spelt) == 0) taken.push_back(spelt);
  }
  for (const std::string& wanted : asked.empty() ? table.names() : asked) {
    const std::string& name = table.exact_name(wanted);
    if (std::ranges::count(taken, name) == 0) {
      others.push_back(name);
    } else if (!asked.empty()) {
      fail("--target", "'{}' is an input or the id, and not an output.", name);
    }
  }
  return others;
}

Tensor outputs_in(const Table& results, const std::string& target) {
  try {
    return results.numbers_or_nan(target);
  } catch (const Error& error) {
    throw Error(fmt::format("{} If it marks a failed run, list it in --failed.", error.what()));
  }
}

Strings with_numbers(Session& session, const Table& table, Strings names) {
  std::erase_if(names, [&](const std::string& name) {
    const bool has_none =
        table.is_text(name) || any(is_finite(outputs_in(table, name))).item() == 0;
    if (has_none) session.say(fmt::format("Left out '{}', which is text or empty.", name));
    return has_none;
  });
  if (names.empty())
    fail(table.source(),
         "has no column of results. Add one, name it with --target, or give a file of results too. "
         "Words that mark failed runs go in --failed.");
  return names;
}

// A run that was repeated after failing may have several rows.
Tensor outputs_in_design_order(const Table& results, const std::string& target,
                               const std::vector<Index>& matched, Index runs) {
  std::vector<double> outputs(runs, NAN);
  for (Index row = 0; const double value : outputs_in(results, target).to_vector()) {
    double& output = outputs[matched[row++]];
    if (!std::isfinite(value)) continue;
    if (!std::isnan(output) && output != value) {
      fail(results.where(row - 1, target), "an earlier row with this id has {}. Keep one of them.",
           output);
    }
    output = value;
  }
  return tensor(outputs);
}

void check_fixed(Session& session, const Table& design, const InputsFile& inputs) {
  for (const auto& [name, value] : inputs.fixed) {
    if (!design.has(name)) continue;
    if (any(abs(design.numbers_or_nan(name) - value) > 1e-3 * std::abs(value)).item() == 0)
      continue;
    session.warn(
        fmt::format("{} is fixed at {}, but {} has other values. Their effect is taken for noise.",
                    name, value, design.source()));
  }
}

Tensor whole_ids(const Table& table) {
  if (table.has("id") && !table.is_text("id")) {
    const Tensor ids = table.numbers("id");
    if (all((ids == round(ids)) & (abs(ids) < 1e15)).item() == 1) return ids;
  }
  return arange(table.rows()) + 1.0;
}

// Whether a file that write_runs made, and its user may have added to, says nothing new.
bool is_known(const std::string& path, const InputsFile& inputs, const Runs& known) try {
  const Table old = read_table(path);
  std::vector<Index> rows;
  for (const Index id : old.numbers("id").to_vector<Index>()) {
    const auto found = std::ranges::lower_bound(known.ids, id);
    if (found == known.ids.end() || *found != id) return false;
    rows.push_back(found - known.ids.begin());
  }
  const Tensor points = old.matrix(prob::names_of(inputs.varied));
  const Tensor differs = abs(points - gather(known.points, tensor(rows))) > 1e-3 * abs(points);
  if (first_where(differs) || !old.notes().empty()) return false;
  const Strings added = other_columns(old, inputs, {});
  return added.empty() || (added == known.targets &&
                           !first_where(old.matrix(added) != gather(known.outputs, tensor(rows))));
} catch (const Error&) {
  return false;
}

}  // namespace

Runs read_runs(Session& session, const InputsFile& inputs, const RunFiles& files) {
  const Table design = session.read_table(files.runs);
  const Tensor points = design.matrix(prob::names_of(inputs.varied));
  check_fixed(session, design, inputs);
  const bool is_apart = !files.results.empty();
  Strings marks{"fail", "failed", "error", "crash", "crashed", "timeout", "diverged"};
  marks.insert(marks.end(), files.failed.begin(), files.failed.end());
  const Table as_read = is_apart ? session.read_table(files.results) : design;
  Strings targets = other_columns(as_read, inputs, files.targets);
  const Table results = as_read.with_missing(targets, marks);
  if (files.targets.empty()) targets = with_numbers(session, results, targets);

  const auto matched = is_apart ? match(results, design) : arange(design.rows()).to_vector<Index>();
  for (const prob::Input& input : inputs.varied) {
    if (is_apart && results.has(input.name) &&
        std::ranges::count(targets, results.exact_name(input.name)) == 0)
      check_same_runs(results, design, tensor(matched), input.name);
  }
  Tensors outputs;
  for (const std::string& target : targets)
    outputs.push_back(outputs_in_design_order(results, target, matched, design.rows()));

  const Tensor ids = whole_ids(design), order = argsort(ids);
  return {gather(ids, order).to_vector<Index>(), gather(points, order), targets,
          gather(stack(outputs, 1), order)};
}

std::string write_runs(Session& session, const std::string& name, const InputsFile& inputs,
                       const Tensor& points, const Runs& known) {
  const Index runs = points.shape(0);
  Strings header{"id"};
  Tensors columns{arange(runs) + known.next_id()};
  auto fixed = inputs.fixed.begin();
  for (Index varied = 0; const std::string& input : inputs.names) {
    header.push_back(input);
    const bool is_fixed = fixed != inputs.fixed.end() && fixed->first == input;
    columns.push_back(is_fixed ? full({runs}, (fixed++)->second) : select(points, 1, varied++));
  }

  namespace files = std::filesystem;
  const std::string path = session.output_path(name);
  std::string kept;
  const bool must_keep =
      files::is_regular_file(path) && (known.ids.empty() || !is_known(path, inputs, known));
  for (int number = 1; must_keep && (kept.empty() || files::exists(kept));)
    kept = files::path(path).replace_extension(fmt::format("earlier-{}.csv", number++));
  if (!kept.empty()) write_file(kept, read_file(path));
  write_csv(path, header, columns);
  if (kept.empty() || this_rank() > 0) return path;
  if (read_file(kept) == read_file(path)) {
    files::remove(kept);
  } else {
    session.say(fmt::format("The {} that was there is kept as {}.", name, kept));
  }
  return path;
}

std::string failed_runs_help() {
  return "For a run that failed, leave the result empty, or write NaN, inf, failed, error,\n"
         "crashed, timeout or diverged.\n";
}

}  // namespace reel::app
