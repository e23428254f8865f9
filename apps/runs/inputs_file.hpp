// The file that describes a simulator's inputs to `design`, `sensitivity` and `suggest`:
//
//   length ~ uniform(1, 2)        # one input to a line, in the grammar of formulas
//   load ~ normal(500, 0.08*500)
//   gravity = 9.81                # held fixed; later lines may use it
#pragma once

#include <reel/apps/frame/option.hpp>
#include <reel/apps/frame/session.hpp>
#include <reel/prob/sensitivity/inputs.hpp>

namespace reel::app {

struct InputsFile {
  prob::Inputs varied;  // at least one
  Assignments fixed;
  Strings names;  // of both kinds, in the file's order
};

InputsFile parse_inputs(std::string_view text, const std::string& source);
InputsFile read_inputs(Session& session, const std::string& path);  // and says what it read

std::string inputs_help();  // the file's form, for --help

}  // namespace reel::app
