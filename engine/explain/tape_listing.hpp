// A tape as text and as a drawing. `std::cout << tape` prints the whole numbered list.
#pragma once

#include <reel/engine/explain/diagram.hpp>
#include <reel/engine/tape.hpp>

namespace reel {

std::string brief(const Tensor& tensor);  // its numbers if they are few, and otherwise its type

// "%3" for a value on the tape; a constant is shown briefly.
std::string label_of(const Recording& recording, const Tensor& tensor);

std::string to_string(const Recording& recording, const Node& node);  // "%2 = multiply(%0, %1)"

// A box for each of the tape's nodes, in order, and an arrow for each use of a value.
Diagram diagram_of(const Tape& tape);

}  // namespace reel
