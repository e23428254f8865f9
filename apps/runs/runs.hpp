// The CSV files that go to and come from the user's simulator. A run is a row with an `id`, and
// results are matched to their inputs by that id, never by their order.
#pragma once

#include <reel/apps/runs/inputs_file.hpp>

namespace reel::app {

struct RunFiles {
  std::string runs;     // has the inputs, and the outputs too unless `results` is given
  std::string results;  // has ids and outputs; a run that it lacks has failed
  Strings targets;      // by default, every column of numbers that is neither id nor input
  Strings failed;       // what stands for a failed run, beyond the usual marks
};

struct Runs {
  std::vector<Index> ids;  // increasing; 1, 2, ... by row if the file has no whole-number ids
  Tensor points;           // [runs, varied inputs]
  Strings targets;
  Tensor outputs;  // [runs, targets], NaN where the run failed

  Index next_id() const { return ids.empty() ? 1 : ids.back() + 1; }
};

Runs read_runs(Session& session, const InputsFile& inputs, const RunFiles& files);

// Writes the id and every input, fixed ones too, to `name` in the output folder, and returns the
// path. A different file of that name may hold results by now, so it is kept under another name,
// unless all that it says is among the runs that are `known`.
std::string write_runs(Session& session, const std::string& name, const InputsFile& inputs,
                       const Tensor& points, const Runs& known = {});

std::string failed_runs_help();

}  // namespace reel::app
