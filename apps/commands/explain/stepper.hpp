#pragma once

#include <reel/apps/commands/explain/worked_example.hpp>
#include <reel/apps/report/report.hpp>

namespace reel::app {

// The tape drawn, under buttons that step through its forward and backward pass.
void add_stepper(Report& report, const Problem& problem, const WorkedExample& example);

}  // namespace reel::app
