// Seven models of posteriordb (Magnusson and others), each from its data by name.
#pragma once

#include <map>
#include <reel/prob/distributions/target.hpp>

namespace reel::testing {

using Data = std::map<std::string, Tensor>;

const std::map<std::string, prob::Target (*)(const Data&)>& reference_models();

}  // namespace reel::testing
